// A tree of sums in volatile shared memory. The mistake drops the barriers one level early, while two warps still work.
#include "hopper.cuh"

KERNEL total(int* y, const int* x) {
  __shared__ volatile int sums[128];
  const int t = threadIdx.x;
  sums[t] = x[t];
  __syncthreads();
  for (int stride = 64; stride > 0; stride /= 2) {
    if (t < stride) sums[t] = sums[t] + sums[t + stride];  // here
    if (stride > (MISTAKE ? 64 : 32)) __syncthreads();
    else __syncwarp();
  }
  if (t == 0) *y = sums[0];
}
