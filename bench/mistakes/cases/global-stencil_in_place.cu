// A three-point sum, then copied out. The mistake works in place, which its barrier makes safe only within a block.
#include "hopper.cuh"

KERNEL smooth(int* next, int* field, int n) {
  const int i = global_thread();
  const int sum = field[max(i - 1, 0)] + field[i] + field[min(i + 1, n - 1)];  // here
  __syncthreads();
  (MISTAKE ? field : next)[i] = sum;  // here
}

KERNEL copy_out(int* y, const int* next, const int* field) { y[global_thread()] = (MISTAKE ? field : next)[global_thread()]; }
