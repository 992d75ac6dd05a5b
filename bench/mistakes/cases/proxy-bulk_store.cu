// Reverses each row and stores it in bulk. The mistake has a barrier but no proxy fence.
#include "hopper.cuh"

KERNEL reverse(int* y, const int* x) {
  __shared__ alignas(128) int row[128];
  const int t = threadIdx.x;
  row[127 - t] = x[global_thread()];  // here
  if (!MISTAKE) proxy_fence();
  __syncthreads();
  if (t == 0) {
    bulk_store(y + blockIdx.x * 128, row, sizeof row);  // here
    bulk_commit();
    bulk_wait<0>();
  }
}
