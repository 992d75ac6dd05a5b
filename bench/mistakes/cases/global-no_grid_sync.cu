// Squares an array and then reverses it, in one launch. The mistake synchronizes the block, not the grid.
#include "hopper.cuh"
#include <cooperative_groups.h>

KERNEL reverse_squares(int* y, int* squares, const int* x, int n) {
  const int i = global_thread();
  squares[i] = x[i] * x[i];  // here
  if (MISTAKE) cooperative_groups::this_thread_block().sync();
  else cooperative_groups::this_grid().sync();
  y[i] = squares[n - 1 - i];  // here
}
