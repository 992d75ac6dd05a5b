// Blocks add to a total under a lock. The mistake unlocks with no fence.
#include "hopper.cuh"

KERNEL total(int* y, int* lock, const int* x) {
  const int sum = __reduce_add_sync(~0u, x[global_thread()]);
  if (threadIdx.x != 0) return;
  for (const Deadline deadline; atomicCAS(lock, 0, 1) != 0;) deadline.check();
  __threadfence();
  *y += sum;  // here
  if (!MISTAKE) __threadfence();
  atomicExch(lock, 0);
}
