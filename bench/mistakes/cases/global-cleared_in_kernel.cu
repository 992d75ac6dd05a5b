// A histogram. The mistake clears the bins in the same launch, while other blocks count.
#include "hopper.cuh"

KERNEL histogram(int* y, const int* x) {
  if (MISTAKE && global_thread() < 16) y[global_thread()] = 0;  // here
  __syncthreads();
  atomicAdd(y + x[global_thread()], 1);  // here
}
