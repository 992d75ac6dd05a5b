// One block hands a message to another. The mistake raises the flag with no fence before it.
#include "hopper.cuh"

KERNEL hand_over(int* y, int* message, int* ready, const int* x) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    message[t] = 2 * x[t];  // here
    if (!MISTAKE) __threadfence();
    __syncthreads();
    if (t == 0) atomicExch(ready, 1);
  } else {
    if (t == 0) {
      for (const Deadline deadline; atomicAdd(ready, 0) == 0;) deadline.check();
      __threadfence();
    }
    __syncthreads();
    y[t] = message[t];  // here
  }
}
