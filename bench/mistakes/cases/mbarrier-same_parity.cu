// Sums rows through one buffer. The mistake never flips the parity, so its second wait passes at once.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x, int rows) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  int sum = 0;
  for (int k = 0; k < rows; k++) {
    if (t == 0) {
      barrier_arrive_expect(&full, sizeof row);
      bulk_load(row, x + k * 128, sizeof row, &full);
    }
    barrier_wait(&full, MISTAKE ? 0 : k % 2);  // here
    sum += row[t];                             // here
    __syncthreads();
  }
  y[t] = sum;
}
