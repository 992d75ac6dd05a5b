// Counts the pixels of each of 256 shades. A block has 256 threads.

__global__ void sick(unsigned* counts, const uint4* pixels, int vectors) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < vectors; i += gridDim.x * 256) {
    const uint4 v = pixels[i];
    const unsigned words[] = {v.x, v.y, v.z, v.w};
    for (int k = 0; k < 16; k++) atomicAdd(&counts[words[k / 4] >> k % 4 * 8 & 255], 1);  // atomic_contention
  }
}

// Each block counts in shared memory first.
__global__ void cured(unsigned* counts, const uint4* pixels, int vectors) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < vectors; i += gridDim.x * 256) {
    const uint4 v = pixels[i];
    const unsigned words[] = {v.x, v.y, v.z, v.w};
    for (int k = 0; k < 16; k++) atomicAdd(&own[words[k / 4] >> k % 4 * 8 & 255], 1);
  }
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void reference(unsigned* counts, const unsigned char* pixels) { atomicAdd(&counts[pixels[blockIdx.x * 256 + threadIdx.x]], 1); }
