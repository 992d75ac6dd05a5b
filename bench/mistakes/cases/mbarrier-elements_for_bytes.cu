// Reverses each row. The mistake announces the number of elements, not of bytes.
#include "hopper.cuh"

KERNEL reverse(int* y, const int* x) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, MISTAKE ? 128 : sizeof row);  // here
    bulk_load(row, x + blockIdx.x * 128, sizeof row, &full);   // here
  }
  barrier_wait(&full, 0);  // here
  y[global_thread()] = row[127 - t];
}
