// Draws Gaussian spots into tiles of 16 by 16 pixels, with a thread for each pixel. A spot has x, y, sharpness and brightness.
// Spots come in batches of 64. Most tiles have one batch, and a few have hundreds.

__device__ float draw(const float4* spots, int batch) {
  __shared__ float4 held[64];
  if (threadIdx.x < 64) held[threadIdx.x] = spots[batch * 64 + threadIdx.x];
  __syncthreads();
  const float x = threadIdx.x % 16 / 16.f, y = threadIdx.x / 16 / 16.f;
  float sum = 0;
  for (int k = 0; k < 64; k++) {
    const float4 spot = held[k];
    sum += spot.w * __expf(-spot.z * ((x - spot.x) * (x - spot.x) + (y - spot.y) * (y - spot.y)));
  }
  __syncthreads();
  return sum;
}

// A block takes a tile. `starts` has each tile's first batch.
__global__ void sick(float* image, const float4* spots, const int* starts, const int* owners) {
  const int tile = blockIdx.x, end = starts[tile + 1];
  float sum = 0;
  for (int batch = starts[tile]; batch < end; batch++) sum += draw(spots, batch);  // imbalance
  image[tile * 256 + threadIdx.x] = sum;
}

// A block takes a batch. `owners` has each batch's tile.
__global__ void cured(float* image, const float4* spots, const int* starts, const int* owners) {
  const int batch = blockIdx.x, tile = owners[batch];
  atomicAdd(&image[tile * 256 + threadIdx.x], draw(spots, batch));
}
