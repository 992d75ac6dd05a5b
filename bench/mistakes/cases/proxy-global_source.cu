// Writes a row to global memory and loads it in bulk. The mistake's fence covers only shared memory.
#include "hopper.cuh"

KERNEL reload(int* y, int* spilled, const int* x) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  spilled[t] = x[t] + 7;  // here
  __threadfence();
  if (MISTAKE) proxy_fence();
  else proxy_fence_global();
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, sizeof row);
    bulk_load(row, spilled, sizeof row, &full);  // here
  }
  barrier_wait(&full, 0);
  y[t] = row[127 - t];
}
