// Blocks add to one of two totals, each with a lock. The mistake picks the lock by another rule than the total.
#include "hopper.cuh"

KERNEL totals(int* y, int* locks, const int* x) {
  const int sum = __reduce_add_sync(~0u, x[global_thread()]);
  if (threadIdx.x != 0) return;
  const int which = blockIdx.x % 2;
  int* lock = locks + (MISTAKE ? blockIdx.x / 4 : which);
  for (const Deadline deadline; atomicCAS(lock, 0, 1) != 0;) deadline.check();
  __threadfence();
  y[which] += sum;  // here
  __threadfence();
  atomicExch(lock, 0);
}
