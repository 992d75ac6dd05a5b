// Each thread gathers its odd values and sums their squares. The mistake runs one past those that it gathered.
#include "hopper.cuh"

KERNEL odd_squares(int* y, const int* x, int n) {
  int odd[16], count = 0;
  for (int k = 0; k < n; k++) {
    const int value = x[threadIdx.x * n + k];
    if (value % 2) odd[count++] = value;
  }
  int sum = 0;
  for (int k = 0; k < count + MISTAKE; k++) sum += odd[k] * odd[k];  // here
  y[threadIdx.x] = sum;  // here
}
