// Doubles a tile. Only the thread that starts the copy waits for it, and in the mistake nothing holds the others back.
#include "hopper.cuh"

KERNEL twice(int* y, TENSOR_MAP tiles) {
  __shared__ alignas(128) int tile[4][32];
  __shared__ Barrier full;
  const int t = threadIdx.x;
  if (t == 0) {
    barrier_init(&full, 1);
    barrier_arrive_expect(&full, sizeof tile);
    tile_load(tile, &tiles, 0, blockIdx.x * 4, &full);  // here
    barrier_wait(&full, 0);
  }
#if MISTAKE
  __syncwarp();
#else
  __syncthreads();
#endif
  y[global_thread()] = 2 * tile[t / 32][t % 32];  // here
}
