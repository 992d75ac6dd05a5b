// Sums tiles through three stages. The mistake waits for a stage only after it has read it.
#include "hopper.cuh"

KERNEL sum_tiles(int* y, TENSOR_MAP tiles, int count) {
  __shared__ alignas(128) int stage[3][128];
  __shared__ Barrier full[3];
  const int t = threadIdx.x;
  if (t < 3) barrier_init(&full[t], 1);
  __syncthreads();
  int sum = 0;
  for (int k = -2; k < count; k++) {
    const int ahead = k + 2;
    if (t == 0 && ahead < count) {
      barrier_arrive_expect(&full[ahead % 3], sizeof stage[0]);
      tile_load(stage[ahead % 3], &tiles, 0, 4 * ahead, &full[ahead % 3]);  // here
    }
    if (k < 0) continue;
    if (!MISTAKE || k == 0) barrier_wait(&full[k % 3], k / 3 % 2);
    sum += stage[k % 3][t];  // here
    if (MISTAKE) barrier_wait(&full[k % 3], k / 3 % 2);
    __syncthreads();
  }
  y[t] = sum;
}
