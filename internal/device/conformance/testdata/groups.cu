// Cooperative groups, and libcu++'s atomics, barriers and pipelines.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

namespace cg = cooperative_groups;

template <int size>
__device__ unsigned exercise(cg::thread_block block, unsigned x) {
  auto tile = cg::tiled_partition<size>(block);
  x += cg::reduce(tile, x, cg::plus<unsigned>());
  x ^= cg::inclusive_scan(tile, x) + tile.shfl(x, 1) + tile.any(x % 50 == 0);
  tile.sync();
  return x + cg::reduce(tile, (unsigned long long)x << 3, cg::greater<unsigned long long>());
}

KERNEL(smallTiles, 2, 96) {
  auto block = cg::this_thread_block();
  out[I] = exercise<4>(block, in[I]) + exercise<16>(block, in[I]) + exercise<32>(block, in[I]);
}

KERNEL(tilesOfSeveralWarps, 3, 256) {
  auto block = cg::this_thread_block();
  out[I] = exercise<64>(block, in[I]);
  block.sync();
  out[I] += exercise<128>(block, in[I]);
}

KERNEL(sharedWithinATile, 2, 128) {
  __shared__ unsigned values[128];
  auto tile = cg::tiled_partition<64>(cg::this_thread_block());
  values[T] = in[I];
  tile.sync();
  out[I] = values[T ^ 63];
}

KERNEL(partitions, 2, 64) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto alike = cg::labeled_partition(warp, in[I] % 5);
  auto half = cg::binary_partition(warp, in[I] & 8);
  out[I] = cg::reduce(alike, in[I], cg::bit_xor<unsigned>()) + alike.thread_rank() + cg::exclusive_scan(half, in[I]);
}

KERNEL(aggregatedAtomics, 4, 128) {
  if (in[I] % 3 != 0) return;
  auto active = cg::coalesced_threads();
  unsigned first = active.thread_rank() == 0 ? atomicAdd(out, active.size()) : 0;
  out[1 + active.shfl(first, 0) + active.thread_rank()] = 1;
}

COOPERATIVE(gridSync, 132, 64) {
  auto grid = cg::this_grid();
  unsigned x = in[I];
  for (int round = 0; round < 3; round++) {
    out[I] = x;
    grid.sync();
    x = x * 5 + out[(I + 1000) % grid.size()];
    grid.sync();
  }
  out[I] = x;
}

KERNEL(groupCopy, 2, 64) {
  __shared__ alignas(16) unsigned tile[300];
  auto block = cg::this_thread_block();
  cg::memcpy_async(block, tile, in + 300 * blockIdx.x, sizeof tile);
  cg::wait(block);
  out[I] = tile[299 - T] + tile[T * 3];
}

KERNEL(atomicFlags, 2, 64) {
  __shared__ unsigned ready, message[32];
  cuda::atomic_ref<unsigned, cuda::thread_scope_block> flag(ready);
  if (T == 0) ready = 0;
  __syncthreads();
  if (T >= 32) {
    message[T - 32] = in[I];
    flag.fetch_add(1, cuda::memory_order_release);
  } else {
    while (flag.load(cuda::memory_order_acquire) != 32) {}
    out[1 + I] = message[31 - T];
  }
  cuda::atomic_ref<unsigned, cuda::thread_scope_device>(out[0]).fetch_max(in[I]);
}

#pragma nv_diag_suppress static_var_with_dynamic_init

KERNEL(splitBarrier, 2, 96) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ unsigned tile[96];
  if (T == 0) init(&barrier, 96);
  __syncthreads();
  for (int round = 0; round < 3; round++) {
    tile[T] = in[I + round];
    auto token = barrier.arrive();
    out[I] *= 3;
    barrier.wait(cuda::std::move(token));
    out[I] += tile[95 - T];
    barrier.arrive_and_wait();
  }
}

KERNEL(blockPipeline, 2, 64) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ unsigned stages[2][64];
  auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int step = 0, fetched = 0; step < 5; step++) {
    for (; fetched < min(step + 2, 5); fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[fetched % 2][T], in + I + 128 * fetched, cuda::aligned_size_t<4>(4), pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[I] = out[I] * 3 + stages[step % 2][63 - T];
    pipeline.consumer_release();
  }
}
