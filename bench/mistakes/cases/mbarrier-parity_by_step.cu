// Sums tiles through two stages. The mistake flips the parity at each step, and not once for each round of the stages.
#include "hopper.cuh"

KERNEL sum_tiles(int* y, TENSOR_MAP tiles, int count) {
  __shared__ alignas(128) int stage[2][128];
  __shared__ Barrier full[2];
  const int t = threadIdx.x;
  if (t < 2) barrier_init(&full[t], 1);
  __syncthreads();
  int sum = 0;
  for (int k = -1; k < count; k++) {
    const int ahead = k + 1;
    if (t == 0 && ahead < count) {
      barrier_arrive_expect(&full[ahead % 2], sizeof stage[0]);
      tile_load(stage[ahead % 2], &tiles, 0, 4 * ahead, &full[ahead % 2]);
    }
    if (k < 0) continue;
    barrier_wait(&full[k % 2], (MISTAKE ? k : k / 2) % 2);  // here
    sum += stage[k % 2][t];                                 // here
    __syncthreads();
  }
  y[t] = sum;
}
