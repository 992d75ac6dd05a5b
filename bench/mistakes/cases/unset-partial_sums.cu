// A sum in two launches. In the mistake a block with no data leaves its partial sum unwritten.
#include "hopper.cuh"

KERNEL partial(int* sums, const int* x, int n) {
  if (MISTAKE && blockIdx.x * 32 >= n) return;
  const int i = global_thread(), sum = __reduce_add_sync(~0u, i < n ? x[i] : 0);
  if (threadIdx.x == 0) sums[blockIdx.x] = sum;
}

KERNEL finish(int* y, const int* sums, int count) {
  int all = 0;
  for (int k = 0; k < count; k++) all += sums[k];  // here
  *y = all;  // here
}
