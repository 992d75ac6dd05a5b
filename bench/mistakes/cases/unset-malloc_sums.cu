// A block sums columns in memory from malloc. The mistake takes that memory to be zero.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x, int rows) {
  __shared__ int* sums;
  const int t = threadIdx.x;
  if (t == 0) sums = (int*)malloc(64 * sizeof(int));
  __syncthreads();
  if (!MISTAKE) sums[t] = 0;
  for (int k = 0; k < rows; k++) sums[t] += x[k * 64 + t];  // here
  __syncthreads();
  y[t] = sums[63 - t];  // here
  __syncthreads();
  if (t == 0) free(sums);
}
