// Stores tiles through one buffer. In the mistake the store is in no group yet, so the wait does not cover it.
#include "hopper.cuh"

KERNEL triple(TENSOR_MAP tiles, const int* x, int count) {
  __shared__ alignas(128) int tile[128];
  const int t = threadIdx.x;
  for (int k = 0; k < count; k++) {
    tile[t] = 3 * x[k * 128 + t];  // here
    proxy_fence();
    __syncthreads();
    if (t == 0) {
      tile_store(&tiles, 0, 4 * k, tile);  // here
      if (!MISTAKE) bulk_commit();
      bulk_wait_read<0>();
    }
    __syncthreads();
  }
  if (t == 0) {
    bulk_commit();
    bulk_wait<0>();
  }
}
