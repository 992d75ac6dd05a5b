// Stores a row and reads it back. The mistake waits only until the store has read its source.
#include "hopper.cuh"

KERNEL spill(int* y, int* spilled, const int* x) {
  __shared__ alignas(128) int row[128];
  const int t = threadIdx.x;
  row[t] = 2 * x[t];
  proxy_fence();
  __syncthreads();
  if (t == 0) {
    bulk_store(spilled, row, sizeof row);  // here
    bulk_commit();
    if (MISTAKE) bulk_wait_read<0>();
    else bulk_wait<0>();
  }
  __syncthreads();
  y[t] = spilled[127 - t];  // here
}
