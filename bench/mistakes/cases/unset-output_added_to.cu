// Sums columns in the output. The mistake never clears it.
#include "hopper.cuh"

KERNEL sum_rows(int* y, const int* x, int rows) {
  const int i = global_thread();
  if (!MISTAKE) y[i] = 0;
  for (int k = 0; k < rows; k++) y[i] += x[k * 128 + i];  // here
}
