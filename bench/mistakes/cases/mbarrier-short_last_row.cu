// Copies an array whose last piece is short. The mistake announces a whole piece for it too.
#include "hopper.cuh"

KERNEL twice(int* y, const int* x, int n) {
  __shared__ alignas(128) int piece[128];
  __shared__ Barrier full;
  const int t = threadIdx.x, count = min(128, n - (int)blockIdx.x * 128);
  if (t == 0) barrier_init(&full, 1);
  __syncthreads();
  if (t == 0) {
    barrier_arrive_expect(&full, MISTAKE ? sizeof piece : 4 * count);  // here
    bulk_load(piece, x + blockIdx.x * 128, 4 * count, &full);
  }
  barrier_wait(&full, 0);  // here
  if (t < count) y[global_thread()] = 2 * piece[t];
}
