// Each thread counts its distinct digits. The mistake clears only half of the marks that it then tests.
#include "hopper.cuh"

KERNEL distinct(int* y, const int* x, int n) {
  int seen[16];
  for (int d = 0; d < (MISTAKE ? n : 16); d++) seen[d] = 0;
  for (int k = 0; k < n; k++) {
    const int digit = x[threadIdx.x * n + k];
    if (seen[digit] == 0) atomicAdd(y + threadIdx.x, 1);  // here
    seen[digit] = 1;
  }
}
