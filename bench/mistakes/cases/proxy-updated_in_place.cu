// Loads a tile, clamps it and stores it, all in one buffer. The mistake has no fence after the update.
#include "hopper.cuh"

KERNEL clamp(TENSOR_MAP y_tiles, TENSOR_MAP x_tiles) {
  __shared__ alignas(128) int tile[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, sizeof tile);
    tile_load(tile, &x_tiles, 0, 4 * blockIdx.x, &full);
  }
  barrier_wait(&full, 0);
  if (tile[t] > 900) tile[t] = 900;  // here
  if (!MISTAKE) proxy_fence();
  __syncthreads();
  if (t == 0) {
    tile_store(&y_tiles, 0, 4 * blockIdx.x, tile);  // here
    bulk_commit();
    bulk_wait<0>();
  }
}
