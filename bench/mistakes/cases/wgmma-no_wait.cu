// One tile's product. The mistake stores the accumulators before it waits.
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
  wgmma_commit();
  if (!MISTAKE) wgmma_wait<0>();
  pin(d);
  store_result(c, d);  // here
  wgmma_wait<0>();
}
