// One block hands a message to another. In the mistake the flag goes up before the other warp has written.
#include "hopper.cuh"

KERNEL hand_over(int* y, int* message, int* ready, const int* x) {
  const int t = threadIdx.x;
  if (blockIdx.x == 0) {
    message[t] = 2 * x[t];  // here
    __threadfence();
    if (!MISTAKE) __syncthreads();
    if (t == 0) store_release(ready, 1);
  } else {
    if (t == 0) {
      for (const Deadline deadline; load_acquire(ready) == 0;) deadline.check();
    }
    __syncthreads();
    y[t] = message[t];  // here
  }
}
