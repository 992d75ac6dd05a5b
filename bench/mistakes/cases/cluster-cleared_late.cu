// A histogram spread over two blocks. In the mistake one may count into bins that the other has yet to clear.
#include "hopper.cuh"

KERNEL histogram(int* y, const int* x) {
  __shared__ int bins[32];
  const int t = threadIdx.x, value = x[global_thread()];
  cluster_sync();
  if (t < 32) bins[t] = 0;  // here
  if (MISTAKE) __syncthreads();
  else cluster_sync();
  atomicAdd(in_block(bins, value / 32) + value % 32, 1);  // here
  cluster_sync();
  if (t < 32) y[32 * cluster_rank() + t] = bins[t];
}
