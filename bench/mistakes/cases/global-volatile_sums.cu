// Warps leave their sums in global memory for the first thread. The mistake takes volatile for a barrier.
#include "hopper.cuh"

KERNEL total(int* y, volatile int* sums, const int* x) {
  const int t = threadIdx.x, sum = __reduce_add_sync(~0u, x[t]);
  if (t % 32 == 0) sums[t / 32] = sum;  // here
  if (!MISTAKE) __syncthreads();
  if (t == 0) *y = sums[0] + sums[1] + sums[2] + sums[3];  // here
}
