// A producer warp feeds a warpgroup, which keeps one wgmma in flight. The mistake hands back that one's stage,
// and not the stage before.
#include "hopper.cuh"

KERNEL product(float* c, TENSOR_MAP a_tiles, TENSOR_MAP b_tiles, int count) {
  __shared__ Tile<64> left[3];
  __shared__ Tile<32> right[3];
  __shared__ Barrier full[3], empty[3];
  const int t = threadIdx.x;
  if (t < 3) {
    barrier_init(&full[t], 1);
    barrier_init(&empty[t], 128);
  }
  __syncthreads();
  if (t == 128) {
    for (int k = 0; k < count; k++) {
      const int s = k % 3;
      barrier_wait(&empty[s], (k / 3 + 1) % 2);
      barrier_arrive_expect(&full[s], sizeof left[s] + sizeof right[s]);
      tile_load(&left[s], &a_tiles, 64 * k, 0, &full[s]);   // here
      tile_load(&right[s], &b_tiles, 64 * k, 0, &full[s]);  // here
    }
  } else if (t < 128) {
    Accumulator d = {};
    for (int k = 0; k < count; k++) {
      barrier_wait(&full[k % 3], k / 3 % 2);
      wgmma_fence(d);
      wgmma(d, left[k % 3], right[k % 3]);  // here
      wgmma_commit();
      wgmma_wait<1>();
      const int done = MISTAKE ? k : k - 1;
      if (done >= 0) barrier_arrive(&empty[done % 3]);
    }
    wgmma_wait<0>();
    pin(d);
    store_result(c, d);
  }
}
