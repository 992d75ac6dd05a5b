// A product over several tiles, with one buffer. The mistake takes __syncthreads for a wait on the wgmma.
#include "hopper.cuh"

KERNEL product(float* c, const half* a, const half* b, int depth) {
  __shared__ Tile<64> left;
  __shared__ Tile<32> right;
  Accumulator d = {};
  for (int k = 0; k < depth; k += 64) {
    fill_tile(left, a + k, depth);   // here
    fill_tile(right, b + k, depth);  // here
    proxy_fence();
    __syncthreads();
    wgmma_fence(d);
    wgmma(d, left, right);  // here
    wgmma_commit();
    if (!MISTAKE) wgmma_wait<0>();
    __syncthreads();
  }
  wgmma_wait<0>();
  pin(d);
  store_result(c, d);
}
