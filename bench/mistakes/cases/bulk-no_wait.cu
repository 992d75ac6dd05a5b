// Reverses each row. The mistake takes __syncthreads for a wait on the copy.
#include "hopper.cuh"

KERNEL reverse(int* y, const int* x) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, sizeof row);
    bulk_load(row, x + blockIdx.x * 128, sizeof row, &full);  // here
  }
#if MISTAKE
  __syncthreads();
#else
  barrier_wait(&full, 0);
#endif
  y[global_thread()] = row[127 - t];  // here
}
