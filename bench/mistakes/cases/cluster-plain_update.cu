// Four blocks add their rows in the first one's shared memory. The mistake does so without atomics.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x) {
  __shared__ int total[128];
  const int t = threadIdx.x;
  total[t] = 0;
  cluster_sync();
#if MISTAKE
  in_block(total, 0)[t] += x[global_thread()];  // here
#else
  atomicAdd(in_block(total, 0) + t, x[global_thread()]);
#endif
  cluster_sync();
  if (cluster_rank() == 0) y[t] = total[t];
}
