// Differences of neighbours, among the lanes that have data. The twin drops what the last lane gets; the mistake uses it.
#include "hopper.cuh"

KERNEL differences(int* y, const int* x, int n) {
  const int t = threadIdx.x;
  const unsigned mask = __ballot_sync(~0u, t < n);
  if (t < n) {
    const int mine = x[t], next = __shfl_down_sync(mask, mine, 1);  // here
    y[t] = (MISTAKE || t + 1 < n ? next : mine) - mine;             // here
  }
}
