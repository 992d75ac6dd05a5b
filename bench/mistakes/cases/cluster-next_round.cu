// Rows go round a ring of blocks. The mistake overwrites a row that the neighbour may still be reading.
#include "hopper.cuh"

KERNEL ring(int* y, const int* x, int rounds) {
  __shared__ int row[128];
  const int t = threadIdx.x;
  int passing = x[global_thread()], sum = passing;
  for (int k = 0; k < rounds; k++) {
    row[t] = passing;  // here
    cluster_sync();
    passing = in_block(row, (cluster_rank() + 1) % 4)[t];  // here
    sum += passing;
    if (MISTAKE) __syncthreads();
    else cluster_sync();
  }
  y[global_thread()] = sum;
  cluster_sync();
}
