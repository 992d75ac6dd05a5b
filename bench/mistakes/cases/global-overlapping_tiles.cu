// Each block writes its tile's running sums. The mistake's bound is one too far, which is the next block's first element.
#include "hopper.cuh"

KERNEL running_sums(int* y, const int* x, int n) {
  const int first = blockIdx.x * 48, t = threadIdx.x;
  if (t >= 48 + MISTAKE || first + t >= n) return;
  int sum = 0;
  for (int k = 0; k <= t; k++) sum += x[first + k];
  y[first + t] = sum;  // here
}
