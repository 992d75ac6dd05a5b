// Softmax over the rows of a float matrix: a block for each row, which it reads twice.
#include <cfloat>

// Partial is the largest value seen, and the sum of exp(value - peak).
struct Partial {
  float peak, sum;
};

__device__ Partial join(Partial a, Partial b) {
  const float peak = fmaxf(a.peak, b.peak);
  return {peak, a.sum * __expf(a.peak - peak) + b.sum * __expf(b.peak - peak)};
}

template <int BLOCK> __global__ void softmax(float* y, const float* x, int rows, int cols) {
  __shared__ Partial of_warp[BLOCK / 32];
  x += (size_t)blockIdx.x * cols;
  y += (size_t)blockIdx.x * cols;

  Partial own = {-FLT_MAX, 0};
  for (int col = threadIdx.x; col < cols; col += BLOCK) own = join(own, {x[col], 1});
  for (int lanes = 16; lanes > 0; lanes /= 2)
    own = join(own, {__shfl_xor_sync(~0u, own.peak, lanes), __shfl_xor_sync(~0u, own.sum, lanes)});
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = own;
  __syncthreads();

  Partial all = of_warp[0];
  for (int warp = 1; warp < BLOCK / 32; warp++) all = join(all, of_warp[warp]);
  for (int col = threadIdx.x; col < cols; col += BLOCK) y[col] = __expf(x[col] - all.peak) / all.sum;
}
