// Each block takes the next one's row. The mistake synchronizes the block, not the cluster.
#include "hopper.cuh"

KERNEL rotate(int* y, const int* x) {
  __shared__ int row[128];
  const int t = threadIdx.x;
  cluster_sync();
  row[t] = x[global_thread()];  // here
  if (MISTAKE) __syncthreads();
  else cluster_sync();
  y[global_thread()] = in_block(row, (cluster_rank() + 1) % 4)[t];  // here
  cluster_sync();
}
