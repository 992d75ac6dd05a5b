// A grid barrier made from a counter. In the mistake a block arrives before all its warps have written.
#include "hopper.cuh"

KERNEL reverse_squares(int* y, int* squares, int* arrived, const int* x, int n) {
  const int i = global_thread();
  squares[i] = x[i] * x[i];  // here
  if (!MISTAKE) __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    atomicAdd(arrived, 1);
    for (const Deadline deadline; *(volatile int*)arrived < gridDim.x;) deadline.check();
    __threadfence();
  }
  __syncthreads();
  y[i] = squares[n - 1 - i];  // here
}
