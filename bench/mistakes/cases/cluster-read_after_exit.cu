// The first block sums the rows of all four. In the mistake the others do not stay until it has.
#include "hopper.cuh"
#include <cooperative_groups.h>

KERNEL sum_rows(int* y, const int* x) {
  __shared__ int row[128];
  const auto cluster = cooperative_groups::this_cluster();
  const int t = threadIdx.x;
  row[t] = x[global_thread()];
  cluster.sync();
  if (cluster.block_rank() == 0) {
    int sum = 0;
    for (int rank = 0; rank < 4; rank++) sum += cluster.map_shared_rank(row, rank)[t];  // here
    y[t] = sum;
  }
  if (!MISTAKE) cluster.sync();
}
