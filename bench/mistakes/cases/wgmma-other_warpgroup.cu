// Two warpgroups share the tile of B. In the mistake the first refills it once its own wgmma is done.
#include "hopper.cuh"

KERNEL product(float* c, const half* a, const half* b, int depth) {
  __shared__ Tile<64> left[2];
  __shared__ Tile<32> right;
  const int group = threadIdx.x / 128;
  Accumulator d = {};
  for (int k = 0; k < depth; k += 64) {
    fill_tile(left[group], a + group * 64 * depth + k, depth);
    if (group == 0) fill_tile(right, b + k, depth);  // here
    proxy_fence();
    __syncthreads();
    wgmma_fence(d);
    wgmma(d, left[group], right);  // here
    wgmma_commit();
    wgmma_wait<0>();
    if (MISTAKE) asm volatile("bar.sync %0, 128;" ::"r"(1 + group) : "memory");
    else __syncthreads();
  }
  pin(d);
  store_result(c + group * 64 * 32, d);
}
