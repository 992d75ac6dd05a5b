// Adds each block's row to a total. In the mistake only the storing thread fences, before the others have written.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x) {
  __shared__ alignas(128) int row[128];
  const int t = threadIdx.x;
  row[t] = x[global_thread()];  // here
  if (!MISTAKE || t == 0) proxy_fence();
  __syncthreads();
  if (t == 0) {
    bulk_add(y, row, sizeof row);  // here
    bulk_commit();
    bulk_wait<0>();
  }
}
