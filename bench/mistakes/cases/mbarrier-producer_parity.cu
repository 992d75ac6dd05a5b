// A producer warp feeds four consumer warps. In the mistake it starts with their parity, and waits for a stage
// that nobody has had yet.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x, int rows) {
  __shared__ alignas(128) int stage[2][128];
  __shared__ Barrier full[2], empty[2];
  const int t = threadIdx.x;
  if (t < 2) {
    barrier_init(&full[t], 1);
    barrier_init(&empty[t], 4);
  }
  __syncthreads();
  if (t == 128) {
    for (int k = 0; k < rows; k++) {
      barrier_wait(&empty[k % 2], (k / 2 + (MISTAKE ? 0 : 1)) % 2);  // here
      barrier_arrive_expect(&full[k % 2], sizeof stage[0]);
      bulk_load(stage[k % 2], x + k * 128, sizeof stage[0], &full[k % 2]);
    }
  } else if (t < 128) {
    int sum = 0;
    for (int k = 0; k < rows; k++) {
      barrier_wait(&full[k % 2], k / 2 % 2);
      sum += stage[k % 2][t];
      __syncwarp();
      if (t % 32 == 0) barrier_arrive(&empty[k % 2]);
    }
    y[t] = sum;
  }
}
