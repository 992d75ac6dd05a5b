// Each thread finds how often its commonest digit occurs. The mistake never clears the counts.
#include "hopper.cuh"

KERNEL commonest(int* y, const int* x, int n) {
  int counts[16];
  if (!MISTAKE) {
    for (int& c : counts) c = 0;
  }
  int most = 0;
  for (int k = 0; k < n; k++) most = max(most, ++counts[x[threadIdx.x * n + k]]);  // here
  y[threadIdx.x] = most;  // here
}
