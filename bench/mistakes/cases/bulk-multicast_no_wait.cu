// One block copies a table to both of a cluster. In the mistake only that block waits before using it.
#include "hopper.cuh"

KERNEL look_up(int* y, const int* x) {
  __shared__ alignas(128) int table[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) {
    barrier_init(&full, 1);
    barrier_arrive_expect(&full, sizeof table);
  }
  cluster_sync();
  if (t == 0 && cluster_rank() == 0) bulk_multicast(table, x, sizeof table, &full, 0b11);  // here
  if (!MISTAKE || cluster_rank() == 0) barrier_wait(&full, 0);
  y[global_thread()] = table[5 * t % 128];  // here
  cluster_sync();
}
