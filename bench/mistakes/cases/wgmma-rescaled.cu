// Halves the sum so far before each tile, as attention rescales it. The mistake does so while a wgmma runs.
#include "hopper.cuh"

KERNEL decayed_product(float* c, const half* a, const half* b, int count) {
  __shared__ Tile<64> left[2];
  __shared__ Tile<32> right[2];
  for (int k = 0; k < count; k++) {
    fill_tile(left[k], a + 64 * k, 64 * count);
    fill_tile(right[k], b + 64 * k, 64 * count);
  }
  proxy_fence();
  __syncthreads();
  Accumulator d = {};
  for (int k = 0; k < count; k++) {
    for (float& r : d.r) r *= 0.5f;  // here
    wgmma_fence(d);
    wgmma(d, left[k], right[k]);  // here
    wgmma_commit();
    wgmma_wait<MISTAKE ? 1 : 0>();
    pin(d);
  }
  wgmma_wait<0>();
  pin(d);
  store_result(c, d);
}
