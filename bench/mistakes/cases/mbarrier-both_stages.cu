// Adds two tiles, of which the second hangs over the edge. The mistake announces both stages' bytes for each.
#include "hopper.cuh"

KERNEL add_tiles(int* y, TENSOR_MAP tiles) {
  __shared__ alignas(128) int stage[2][128];
  __shared__ Barrier full[2];
  const int t = threadIdx.x;
  if (t < 2) barrier_init(&full[t], 1);
  __syncthreads();
  for (int k = 0; k < 2 && t == 0; k++) {
    barrier_arrive_expect(&full[k], MISTAKE ? sizeof stage : sizeof stage[k]);  // here
    tile_load(stage[k], &tiles, 0, 4 * k, &full[k]);
  }
  int sum = 0;
  for (int k = 0; k < 2; k++) {
    barrier_wait(&full[k], 0);  // here
    sum += stage[k][t];
  }
  y[t] = sum;
}
