// Stores tiles through two buffers. The mistake lets two stores stay pending, so neither buffer is sure to be free.
#include "hopper.cuh"

KERNEL negate(TENSOR_MAP tiles, const int* x, int count) {
  __shared__ alignas(128) int stage[2][128];
  const int t = threadIdx.x;
  for (int k = 0; k < count; k++) {
    if (t == 0) bulk_wait_read<MISTAKE ? 2 : 1>();
    __syncthreads();
    stage[k % 2][t] = -x[k * 128 + t];  // here
    proxy_fence();
    __syncthreads();
    if (t == 0) {
      tile_store(&tiles, 0, 4 * k, stage[k % 2]);  // here
      bulk_commit();
    }
  }
  if (t == 0) bulk_wait<0>();
}
