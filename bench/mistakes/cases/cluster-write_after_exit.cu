// Each block sends its row to the next. The first has no use for what it gets, and in the mistake it leaves early.
#include "hopper.cuh"

KERNEL differences(int* y, const int* x) {
  __shared__ int before[128];
  const int t = threadIdx.x, rank = cluster_rank(), mine = x[global_thread()];
  cluster_sync();
  in_block(before, (rank + 1) % 4)[t] = mine;  // here
  if (rank == 0) y[t] = mine;
  if (MISTAKE && rank == 0) return;
  cluster_sync();
  if (rank > 0) y[global_thread()] = mine - before[t];
}
