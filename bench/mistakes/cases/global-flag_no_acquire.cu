// One block hands a message to another. The writer releases, but the mistake's reader does not acquire.
#include "hopper.cuh"

KERNEL hand_over(int* y, int* message, int* ready, const int* x) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    message[t] = 2 * x[t];  // here
    __syncthreads();
    if (t == 0) store_release(ready, 1);
  } else {
    if (t == 0) {
      const Deadline deadline;
      while ((MISTAKE ? load_relaxed(ready) : load_acquire(ready)) == 0) deadline.check();
    }
    __syncthreads();
    y[t] = message[t];  // here
  }
}
