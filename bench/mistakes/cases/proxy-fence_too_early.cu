// One tile's product. In the mistake the fence comes before the second operand is written.
#include "hopper.cuh"

KERNEL product(float* c, const half* a, const half* b) {
  __shared__ Tile<64> left;
  __shared__ Tile<32> right;
  fill_tile(left, a, 64);
  if (MISTAKE) proxy_fence();
  fill_tile(right, b, 64);  // here
  if (!MISTAKE) proxy_fence();
  __syncthreads();
  Accumulator d = {};
  wgmma_fence(d);
  wgmma(d, left, right);  // here
  wgmma_commit();
  wgmma_wait<0>();
  pin(d);
  store_result(c, d);
}
