// One tile's product. In the mistake it is in no group, so the wait does not cover it.
#include "hopper.cuh"

KERNEL product(float* c, const half* a, const half* b) {
  __shared__ Tile<64> left;
  __shared__ Tile<32> right;
  fill_tile(left, a, 64);
  fill_tile(right, b, 64);
  proxy_fence();
  __syncthreads();
  Accumulator d = {};
  wgmma_fence(d);
  wgmma(d, left, right);  // here
  if (!MISTAKE) wgmma_commit();
  wgmma_wait<0>();
  pin(d);
  store_result(c, d);  // here
}
