// Copies a matrix tile by tile through shared memory with Hopper's tensor memory
// accelerator. One thread starts each transfer, and the hardware clips the edges.
#include <cuda.h>

__device__ unsigned shared_address(const void* p) { return __cvta_generic_to_shared(p); }

__global__ void copy_tiles(const CUtensorMap* to, const __grid_constant__ CUtensorMap from, int tile_cols, int tile_rows) {
  extern __shared__ __align__(1024) float tile[];
  __shared__ unsigned long long arrival;
  const unsigned barrier = shared_address(&arrival), staging = shared_address(tile);
  const int col = blockIdx.x * tile_cols, row = blockIdx.y * tile_rows;

  asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier));
  asm volatile("fence.proxy.async;" ::: "memory");
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(4 * tile_cols * tile_rows));
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(staging), "l"(&from), "r"(col), "r"(row), "r"(barrier) : "memory");
  for (int arrived = 0; !arrived;) {
    asm volatile("{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], 0; selp.b32 %0, 1, 0, done; }"
                 : "=r"(arrived) : "r"(barrier) : "memory");
  }
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               ::"l"(to), "r"(col), "r"(row), "r"(staging) : "memory");
  asm volatile("cp.async.bulk.commit_group;");
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}
