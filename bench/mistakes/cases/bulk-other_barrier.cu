// Adds two rows, each with a barrier of its own. The mistake waits twice for the first.
#include "hopper.cuh"

KERNEL add(int* y, const int* a, const int* b) {
  __shared__ alignas(128) int left[128], right[128];
  __shared__ Barrier full[2];
  const int t = threadIdx.x;
  if (t < 2) barrier_init(&full[t], 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full[0], sizeof left);
    bulk_load(left, a + blockIdx.x * 128, sizeof left, &full[0]);
    barrier_arrive_expect(&full[1], sizeof right);
    bulk_load(right, b + blockIdx.x * 128, sizeof right, &full[1]);  // here
  }
  barrier_wait(&full[0], 0);
  const int first = left[t];
  barrier_wait(&full[MISTAKE ? 0 : 1], 0);
  y[global_thread()] = first + right[t];  // here
}
