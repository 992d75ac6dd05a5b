// Two products in flight, of which the older is stored while the newer runs. The mistake stores the newer first.
#include "hopper.cuh"

KERNEL products(float* c, const half* a, const half* b) {
  __shared__ Tile<64> top, bottom;
  __shared__ Tile<32> right;
  fill_tile(top, a, 64);
  fill_tile(bottom, a + 64 * 64, 64);
  fill_tile(right, b, 64);
  proxy_fence();
  __syncthreads();
  Accumulator older = {}, newer = {};
  pin(newer);
  wgmma_fence(older);
  wgmma(older, top, right);
  wgmma_commit();
  wgmma(newer, bottom, right);  // here
  wgmma_commit();
  wgmma_wait<1>();
#if MISTAKE
  pin(newer);
  store_result(c + 64 * 32, newer);  // here
  wgmma_wait<0>();
  pin(older);
  store_result(c, older);
#else
  pin(older);
  store_result(c, older);
  wgmma_wait<0>();
  pin(newer);
  store_result(c + 64 * 32, newer);
#endif
}
