// The inline PTX that the cases share, and the layout of their matrix tiles.
#pragma once
#include <cuda.h>
#include <cuda_fp16.h>

#define INLINE __device__ __forceinline__
#define KERNEL extern "C" __global__ void
#define TENSOR_MAP const __grid_constant__ CUtensorMap

INLINE unsigned shared_address(const void* p) { return (unsigned)__cvta_generic_to_shared(p); }
INLINE int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// A mistake can make a wait endless, so each gives up after about a second on a card.
// The benchmark never counts this trap as a finding.
class Deadline {
 public:
  INLINE Deadline() : cycles(clock64()), nanoseconds(now()) {}
  // clock64 is one SM's count, which need not run on evenly while processes take turns on the card.
  INLINE void check() const {
    if (clock64() - cycles > 2000000000 || now() - nanoseconds > 1900000000) __trap();
  }

 private:
  static INLINE long long now() {
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  }
  long long cycles, nanoseconds;
};

// Clusters

INLINE unsigned cluster_rank() {
  unsigned rank;
  asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
  return rank;
}
INLINE void cluster_arrive() { asm volatile("barrier.cluster.arrive.release;" ::: "memory"); }
INLINE void cluster_arrive_relaxed() { asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory"); }
INLINE void cluster_wait() { asm volatile("barrier.cluster.wait.acquire;" ::: "memory"); }
INLINE void cluster_sync() {
  cluster_arrive();
  cluster_wait();
}
template <class T>
INLINE T* in_block(T* p, unsigned rank) {
  T* remote;
  asm("mapa.u64 %0, %1, %2;" : "=l"(remote) : "l"(p), "r"(rank));
  return remote;
}

// Fences, and flags in global memory

INLINE void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
INLINE void proxy_fence_global() { asm volatile("fence.proxy.async.global;" ::: "memory"); }

INLINE void store_release(int* p, int v) { asm volatile("st.release.gpu.s32 [%0], %1;" ::"l"(p), "r"(v) : "memory"); }
INLINE void store_relaxed(int* p, int v) { asm volatile("st.relaxed.gpu.s32 [%0], %1;" ::"l"(p), "r"(v) : "memory"); }
INLINE int load_acquire(const int* p) {
  int v;
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");
  return v;
}
INLINE int load_relaxed(const int* p) {
  int v;
  asm volatile("ld.relaxed.gpu.s32 %0, [%1];" : "=r"(v) : "l"(p) : "memory");
  return v;
}

// mbarrier

using Barrier = unsigned long long;

// The fences show the new barrier to the copy engine and to the cluster's other blocks.
INLINE void barrier_init(Barrier* b, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(b)), "r"(arrivals) : "memory");
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  proxy_fence();
}
INLINE void barrier_arrive(Barrier* b) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(b)) : "memory");
}
INLINE void barrier_arrive_expect(Barrier* b, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(b)), "r"(bytes) : "memory");
}
INLINE void barrier_wait(Barrier* b, int parity) {
  for (const Deadline deadline;; deadline.check()) {
    int done;
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(done) : "r"(shared_address(b)), "r"(parity) : "memory");
    if (done) return;
  }
}

// Bulk copies

INLINE void bulk_load(void* to, const void* from, int bytes, Barrier* b) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
               ::"r"(shared_address(to)), "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(b)) : "memory");
}
INLINE void bulk_multicast(void* to, const void* from, int bytes, Barrier* b, unsigned short blocks) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], %2, [%3], %4;"
               ::"r"(shared_address(to)), "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(b)), "h"(blocks) : "memory");
}
INLINE void bulk_store(void* to, const void* from, int bytes) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
               ::"l"(__cvta_generic_to_global(to)), "r"(shared_address(from)), "r"(bytes) : "memory");
}
INLINE void bulk_add(int* to, const int* from, int bytes) {
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], %2;"
               ::"l"(__cvta_generic_to_global(to)), "r"(shared_address(from)), "r"(bytes) : "memory");
}
INLINE void tile_load(void* to, const CUtensorMap* map, int col, int row, Barrier* b) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               ::"r"(shared_address(to)), "l"(map), "r"(col), "r"(row), "r"(shared_address(b)) : "memory");
}
INLINE void tile_store(const CUtensorMap* map, int col, int row, const void* from) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
               ::"l"(map), "r"(col), "r"(row), "r"(shared_address(from)) : "memory");
}
INLINE void bulk_commit() { asm volatile("cp.async.bulk.commit_group;" ::: "memory"); }
template <int Pending>
INLINE void bulk_wait() { asm volatile("cp.async.bulk.wait_group %0;" ::"n"(Pending) : "memory"); }
template <int Pending>
INLINE void bulk_wait_read() { asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(Pending) : "memory"); }

// wgmma. A warpgroup multiplies 64 rows of A by 32 rows of B, both stored along K.

// Tile has 64 columns of f16 in the 128-byte swizzle.
template <int Rows>
struct alignas(1024) Tile {
  uint4 chunks[Rows * 8];
};
struct Accumulator {
  float r[16];
};

// The calling warpgroup fills a tile with ordinary stores.
template <int Rows>
INLINE void fill_tile(Tile<Rows>& tile, const half* from, int stride) {
  for (int i = threadIdx.x % 128; i < Rows * 8; i += 128) {
    const int row = i / 8, chunk = i % 8;
    tile.chunks[row * 8 + (chunk ^ row % 8)] = *(const uint4*)(from + row * stride + chunk * 8);
  }
}

// The first of this thread's two rows, and of each pair of its columns, in A and in the result.
INLINE int fragment_row() { return threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4; }
INLINE int fragment_col() { return threadIdx.x % 4 * 2; }

INLINE void load_fragment(unsigned (&a)[4], const half* from, int stride) {
#pragma unroll
  for (int i = 0; i < 4; i++) a[i] = *(const unsigned*)(from + (fragment_row() + i % 2 * 8) * stride + fragment_col() + i / 2 * 8);
}
INLINE void store_result(float* to, const Accumulator& d) {
#pragma unroll
  for (int i = 0; i < 16; i++) to[(fragment_row() + i / 2 % 2 * 8) * 32 + fragment_col() + i / 4 * 8 + i % 2] = d.r[i];
}

// Keeps the compiler from moving uses of the registers across this point.
INLINE void pin(Accumulator& d) {
#pragma unroll
  for (int i = 0; i < 16; i++) asm volatile("" : "+f"(d.r[i])::"memory");
}
INLINE void wgmma_fence(Accumulator& d) {
  pin(d);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
INLINE void wgmma_commit() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
template <int Pending>
INLINE void wgmma_wait() { asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory"); }

// Describes 16 columns of a tile, whose groups of 8 rows lie 1,024 bytes apart.
INLINE unsigned long long descriptor(const void* tile, int step) {
  return ((shared_address(tile) + 32 * step) & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
}

#define WGMMA "{ .reg .pred add; setp.eq.b32 add, 0, 0; wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 " \
              "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, "
#define FOUR(d, i) "+f"(d.r[i]), "+f"(d.r[i + 1]), "+f"(d.r[i + 2]), "+f"(d.r[i + 3])
#define SIXTEEN(d) FOUR(d, 0), FOUR(d, 4), FOUR(d, 8), FOUR(d, 12)

// Starts adding the product of two whole tiles.
INLINE void wgmma(Accumulator& d, const Tile<64>& a, const Tile<32>& b) {
#pragma unroll
  for (int step = 0; step < 4; step++) {
    asm volatile(WGMMA "%16, %17, add, 1, 1, 0, 0; }" : SIXTEEN(d) : "l"(descriptor(&a, step)), "l"(descriptor(&b, step)) : "memory");
  }
}
// Starts adding the product of 16 columns, with A in registers.
INLINE void wgmma(Accumulator& d, const unsigned (&a)[4], const Tile<32>& b, int step) {
  asm volatile(WGMMA "{%16, %17, %18, %19}, %20, add, 1, 1, 0; }"
               : SIXTEEN(d) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(descriptor(&b, step)) : "memory");
}
