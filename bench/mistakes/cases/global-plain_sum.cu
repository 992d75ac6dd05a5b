// Each block, of one warp, adds its sum to the total. The mistake does so without an atomic.
#include "hopper.cuh"

KERNEL total(int* y, const int* x) {
  const int sum = __reduce_add_sync(~0u, x[global_thread()]);
  if (threadIdx.x != 0) return;
#if MISTAKE
  *y += sum;  // here
#else
  atomicAdd(y, sum);
#endif
}
