// Transposes a tile and stores it through a tensor map. The mistake uses an ordinary fence for the proxy fence.
#include "hopper.cuh"

KERNEL transpose(TENSOR_MAP tiles, const int* x) {
  __shared__ alignas(128) int tile[16][16];
  const int t = threadIdx.x;
  tile[t % 16][t / 16] = x[t];  // here
  if (MISTAKE) __threadfence();
  else proxy_fence();
  __syncthreads();
  if (t == 0) {
    tile_store(&tiles, 0, 0, tile);  // here
    bulk_commit();
    bulk_wait<0>();
  }
}
