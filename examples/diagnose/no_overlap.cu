// Pairs each vector of a tile with its mirror image, and adds up a power series of their products.
// Each SM has one block of 512 threads, which takes tiles of 1,024 vectors in turn.

#include <cuda_pipeline.h>

__device__ float series(float p) {
  float value = 0;
#pragma unroll
  for (int k = 112; k > 0; k--) value = fmaf(value, p, 1.0f / k);
  return value;
}

__device__ float score(const float4* tile) {
  const float4 a = tile[threadIdx.x], b = tile[1023 - threadIdx.x];
  return series(a.x * b.w) + series(a.y * b.z) + series(a.z * b.y) + series(a.w * b.x);
}

__global__ void sick(float* y, const float4* x, int tiles) {
  __shared__ float4 tile[1024];
  x += blockIdx.x * tiles * 1024 + threadIdx.x;
  float sum = 0;
  for (int t = 0; t < tiles; t++) {
    for (int k = 0; k < 1024; k += 512) tile[threadIdx.x + k] = x[t * 1024 + k];  // no_overlap
    __syncthreads();
    sum += score(tile);
    __syncthreads();
  }
  y[blockIdx.x * 512 + threadIdx.x] = sum;
}

__device__ void start_copy(float4* tile, const float4* x) {
  for (int k = 0; k < 1024; k += 512) __pipeline_memcpy_async(tile + threadIdx.x + k, x + k, 16);
  __pipeline_commit();
}

// The next tile arrives in a second buffer while the warps work on this one.
__global__ void cured(float* y, const float4* x, int tiles) {
  __shared__ float4 tile[2][1024];
  x += blockIdx.x * tiles * 1024 + threadIdx.x;
  float sum = 0;
  start_copy(tile[0], x);
  for (int t = 0; t < tiles; t++) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (t + 1 < tiles) start_copy(tile[(t + 1) % 2], x + (t + 1) * 1024);
    sum += score(tile[t % 2]);
  }
  y[blockIdx.x * 512 + threadIdx.x] = sum;
}
