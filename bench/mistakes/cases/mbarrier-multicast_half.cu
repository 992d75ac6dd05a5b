// Each block of a pair copies half of a row to both. The mistake announces only the block's own half.
#include "hopper.cuh"

KERNEL share(int* y, const int* x) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x, first = 64 * cluster_rank();
  if (t == 0) {
    barrier_init(&full, 1);
    barrier_arrive_expect(&full, sizeof row / (MISTAKE ? 2 : 1));  // here
  }
  cluster_sync();
  if (t == 0) bulk_multicast(row + first, x + first, sizeof row / 2, &full, 0b11);  // here
  barrier_wait(&full, 0);  // here
  y[global_thread()] = row[t];
  cluster_sync();
}
