// A histogram that all blocks share. The mistake's atomics are atomic only within a block.
#include "hopper.cuh"

KERNEL histogram(int* y, const int* x) {
#if MISTAKE
  atomicAdd_block(y + x[global_thread()], 1);  // here
#else
  atomicAdd(y + x[global_thread()], 1);
#endif
}
