// Stores rows through one buffer. Groups belong to a thread, and in the mistake another thread does the waiting.
#include "hopper.cuh"

KERNEL increment(int* y, const int* x, int rows) {
  __shared__ alignas(128) int row[128];
  const int t = threadIdx.x, storer = 96;
  for (int k = 0; k < rows; k++) {
    row[t] = x[k * 128 + t] + 1;  // here
    proxy_fence();
    __syncthreads();
    if (t == storer) {
      bulk_store(y + k * 128, row, sizeof row);  // here
      bulk_commit();
    }
    __syncthreads();
    if (t == (MISTAKE ? 0 : storer)) bulk_wait_read<0>();
    __syncthreads();
  }
  if (t == storer) bulk_wait<0>();
}
