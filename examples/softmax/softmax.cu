// Softmax over the rows of a bf16 matrix: a warp for each row, with f32 arithmetic.
#include <cfloat>
#include <cuda_bf16.h>

template <class Combine> __device__ float across_warp(float v, Combine combine) {
  for (int lanes = 16; lanes > 0; lanes /= 2) v = combine(v, __shfl_xor_sync(~0u, v, lanes));
  return v;
}

__global__ void softmax(__nv_bfloat16* y, const __nv_bfloat16* x, int rows, int cols) {
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  x += (size_t)row * cols;
  y += (size_t)row * cols;

  float peak = -FLT_MAX, sum = 0;
  for (int col = threadIdx.x; col < cols; col += 32) peak = fmaxf(peak, __bfloat162float(x[col]));
  peak = across_warp(peak, [](float a, float b) { return fmaxf(a, b); });
  for (int col = threadIdx.x; col < cols; col += 32) sum += expf(__bfloat162float(x[col]) - peak);
  sum = across_warp(sum, [](float a, float b) { return a + b; });
  for (int col = threadIdx.x; col < cols; col += 32) y[col] = __float2bfloat16(expf(__bfloat162float(x[col]) - peak) / sum);
}
