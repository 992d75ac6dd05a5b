// Stores rows through one buffer. The mistake fills it again without waiting until the last store has read it.
#include "hopper.cuh"

KERNEL square(int* y, const int* x, int rows) {
  __shared__ alignas(128) int row[128];
  const int t = threadIdx.x;
  for (int k = 0; k < rows; k++) {
    row[t] = x[k * 128 + t] * x[k * 128 + t];  // here
    proxy_fence();
    __syncthreads();
    if (t == 0) {
      bulk_store(y + k * 128, row, sizeof row);  // here
      bulk_commit();
      if (!MISTAKE) bulk_wait_read<0>();
    }
    __syncthreads();
  }
  if (t == 0) bulk_wait<0>();
}
