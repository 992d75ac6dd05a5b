// A product with A in registers. The mistake loads the next fragment while the last wgmma may still read them.
#include "hopper.cuh"

KERNEL product(float* c, const half* a, const half* b, int steps) {
  __shared__ Tile<32> right;
  fill_tile(right, b, 64);
  proxy_fence();
  __syncthreads();
  Accumulator d = {};
  unsigned fragment[4];
#pragma unroll 1
  for (int step = 0; step < steps; step++) {
    load_fragment(fragment, a + 16 * step, 64);  // here
    wgmma_fence(d);
    wgmma(d, fragment, right, step);  // here
    wgmma_commit();
    wgmma_wait<MISTAKE ? 1 : 0>();
  }
  wgmma_wait<0>();
  pin(d);
  store_result(c, d);
}
