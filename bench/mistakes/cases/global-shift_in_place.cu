// One block rotates an array in place. The mistake has no barrier between the reads and the writes.
#include "hopper.cuh"

KERNEL rotate(int* y) {
  const int t = threadIdx.x;
  const int next = y[(t + 1) % 128];  // here
  if (MISTAKE) __syncwarp();
  else __syncthreads();
  y[t] = next;  // here
}
