// Each warp sums its values. In the mistake the lanes past the end return, and the others still add theirs.
#include "hopper.cuh"

KERNEL warp_sums(int* y, const int* x, int n) {
  const int i = global_thread();
  if (MISTAKE && i >= n) return;
  int sum = i < n ? x[i] : 0;
  for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);  // here
  if (i % 32 == 0) y[i / 32] = sum;  // here
}
