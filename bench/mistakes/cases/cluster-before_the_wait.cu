// A difference whose halo lies in the next block. The mistake reads it between the arrival and the wait.
#include "hopper.cuh"

KERNEL difference(int* y, const int* x) {
  __shared__ int row[128];
  const int t = threadIdx.x;
  cluster_sync();
  row[t] = x[global_thread()];  // here
  __syncthreads();
  cluster_arrive();
  if (t < 127) y[global_thread()] = row[t + 1] - row[t];
  if (!MISTAKE) cluster_wait();
  if (t == 127) y[global_thread()] = in_block(row, cluster_rank() ^ 1)[0] - row[t];  // here
  if (MISTAKE) cluster_wait();
  cluster_sync();
}
