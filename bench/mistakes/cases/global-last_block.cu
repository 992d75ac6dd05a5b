// The last block to finish adds up the sums of all. The mistake takes its ticket with no fence before it.
#include "hopper.cuh"

KERNEL total(int* y, int* sums, int* finished, const int* x) {
  const int sum = __reduce_add_sync(~0u, x[global_thread()]);
  if (threadIdx.x != 0) return;
  sums[blockIdx.x] = sum;  // here
  if (!MISTAKE) __threadfence();
  if (atomicAdd(finished, 1) != gridDim.x - 1) return;
  __threadfence();
  int all = 0;
  for (int k = 0; k < gridDim.x; k++) all += sums[k];  // here
  *y = all;
}
