// Sums rows through two stages. The mistake refills a stage while other warps may still read it.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x, int rows) {
  __shared__ alignas(128) int stage[2][128];
  __shared__ Barrier full[2];
  const int t = threadIdx.x;
  if (t < 2) {
    barrier_init(&full[t], 1);
    barrier_arrive_expect(&full[t], sizeof stage[0]);
    bulk_load(stage[t], x + t * 128, sizeof stage[0], &full[t]);
  }
  __syncthreads();
  int sum = 0;
  for (int k = 0; k < rows; k++) {
    barrier_wait(&full[k % 2], k / 2 % 2);
    sum += stage[k % 2][t];  // here
    if (!MISTAKE) __syncthreads();
    if (t == 0 && k + 2 < rows) {
      barrier_arrive_expect(&full[k % 2], sizeof stage[0]);
      bulk_load(stage[k % 2], x + (k + 2) * 128, sizeof stage[0], &full[k % 2]);  // here
    }
    if (MISTAKE) __syncthreads();
  }
  y[t] = sum;
}
