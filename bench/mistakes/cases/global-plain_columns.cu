// The warps of one block add their rows to a total. The mistake does so without atomics.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x) {
  const int t = threadIdx.x;
#if MISTAKE
  y[t % 32] += x[t];  // here
#else
  atomicAdd(y + t % 32, x[t]);
#endif
}
