// y = x / 2 + beta * y, where beta is 0. The mistake multiplies the unwritten output all the same.
#include "hopper.cuh"

KERNEL scale(float* y, const int* x, int beta) {
  const int i = global_thread();
  float result = 0.5f * x[i];
  if (MISTAKE || beta != 0) result += beta * y[i];  // here
  y[i] = result;  // here
}
