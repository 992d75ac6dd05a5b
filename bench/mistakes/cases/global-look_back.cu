// Running sums of tiles, by decoupled look-back. The mistake publishes a tile's state with a relaxed store.
#include "hopper.cuh"

enum State { Nothing, OwnSum, RunningSum };

INLINE void publish(int* state, State s) {
  if (MISTAKE) store_relaxed(state, s);
  else store_release(state, s);
}

KERNEL scan(int* y, int* own, int* state, int* tickets, const int* x) {
  int tile = 0;
  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  tile = __shfl_sync(~0u, tile, 0);
  int sum = __reduce_add_sync(~0u, x[tile * 32 + threadIdx.x]);
  if (threadIdx.x != 0) return;
  own[tile] = sum;  // here
  publish(state + tile, OwnSum);
  for (int k = tile - 1; k >= 0; k--) {
    int seen;
    for (const Deadline deadline; (seen = load_acquire(state + k)) == Nothing;) deadline.check();
    sum += seen == RunningSum ? y[k] : own[k];  // here
    if (seen == RunningSum) break;
  }
  y[tile] = sum;  // here
  publish(state + tile, RunningSum);
}
