// Adds up an array. A block has 256 threads.

__global__ void sick(float* total, const float* x, int n) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    atomicAdd(total, x[i]);  // atomic_contention
  }
}

// Threads, then warps, then the block add up on their own.
__global__ void cured(float* total, const float* x, int n) {
  __shared__ float sums[8];
  float sum = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) sum += x[i];
  for (int apart = 16; apart > 0; apart /= 2) sum += __shfl_down_sync(~0u, sum, apart);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < 8; warp++) sum += sums[warp];
    atomicAdd(total, sum);
  }
}
