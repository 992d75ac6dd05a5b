// Two blocks swap rows. The mistake's arrival is relaxed, and so publishes nothing.
#include "hopper.cuh"

KERNEL swap(int* y, const int* x) {
  __shared__ int inbox[128];
  const int t = threadIdx.x;
  cluster_sync();
  in_block(inbox, cluster_rank() ^ 1)[t] = x[global_thread()];  // here
  if (MISTAKE) cluster_arrive_relaxed();
  else cluster_arrive();
  cluster_wait();
  y[global_thread()] = inbox[t];  // here
  cluster_sync();
}
