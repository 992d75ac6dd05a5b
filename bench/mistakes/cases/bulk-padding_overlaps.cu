// Pads a short row with zeros while it is copied in. The mistake starts the padding one element early.
#include "hopper.cuh"

KERNEL pad(int* y, const int* x, int n) {
  __shared__ alignas(128) int row[128];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, 4 * n);
    bulk_load(row, x, 4 * n, &full);  // here
  }
  if (t >= n - MISTAKE) row[t] = 0;  // here
  barrier_wait(&full, 0);
  __syncthreads();
  y[t] = row[127 - t];
}
