// One block copies each row to both of a cluster. In the mistake it waits only for its own readers before the next.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x, int rows) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  int sum = 0;
  for (int k = 0; k < rows; k++) {
    if (t == 0) barrier_arrive_expect(&full, sizeof row);
    if (MISTAKE && k > 0) __syncthreads();
    else cluster_sync();
    if (t == 0 && cluster_rank() == 0) bulk_multicast(row, x + k * 128, sizeof row, &full, 0b11);  // here
    barrier_wait(&full, k % 2);
    sum += row[t];  // here
  }
  y[global_thread()] = sum;
  cluster_sync();
}
