// Adds two rows that share a barrier. The mistake announces the bytes of only one.
#include "hopper.cuh"

KERNEL add(int* y, const int* a, const int* b) {
  __shared__ alignas(128) int left[128], right[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, sizeof left + (MISTAKE ? 0 : sizeof right));  // here
    bulk_load(left, a + blockIdx.x * 128, sizeof left, &full);
    bulk_load(right, b + blockIdx.x * 128, sizeof right, &full);  // here
  }
  barrier_wait(&full, 0);  // here
  y[global_thread()] = left[t] + right[t];
}
