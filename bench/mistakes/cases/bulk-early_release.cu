// A producer warp feeds four consumer warps. The mistake hands a stage back before reading it.
#include "hopper.cuh"

KERNEL sum_tiles(int* y, TENSOR_MAP tiles, int count) {
  __shared__ alignas(128) int stage[2][128];
  __shared__ Barrier full[2], empty[2];
  const int t = threadIdx.x;
  if (t < 2) {
    barrier_init(&full[t], 1);
    barrier_init(&empty[t], 128);
  }
  __syncthreads();
  if (t == 128) {
    for (int k = 0; k < count; k++) {
      barrier_wait(&empty[k % 2], (k / 2 + 1) % 2);
      barrier_arrive_expect(&full[k % 2], sizeof stage[0]);
      tile_load(stage[k % 2], &tiles, 0, 4 * k, &full[k % 2]);  // here
    }
  } else if (t < 128) {
    int sum = 0;
    for (int k = 0; k < count; k++) {
      barrier_wait(&full[k % 2], k / 2 % 2);
      if (MISTAKE) barrier_arrive(&empty[k % 2]);
      sum += stage[k % 2][t];  // here
      if (!MISTAKE) barrier_arrive(&empty[k % 2]);
    }
    y[t] = sum;
  }
}
