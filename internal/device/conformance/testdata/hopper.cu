// Clusters, bulk copies and mbarriers that count bytes.
#include <cooperative_groups.h>
#include <cuda/barrier>

namespace cg = cooperative_groups;
typedef unsigned long long Barrier;

__device__ unsigned address(const void* p) { return __cvta_generic_to_shared(p); }
__device__ unsigned inBlock(const void* p, unsigned rank) {
  unsigned mapped;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(mapped) : "r"(address(p)), "r"(rank));
  return mapped;
}
__device__ void init(Barrier* b, unsigned count) {
  if (T == 0) asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(address(b)), "r"(count) : "memory");
}
__device__ void expect(Barrier* b, unsigned bytes) { asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address(b)), "r"(bytes) : "memory"); }
__device__ bool hasEnded(Barrier* b, unsigned parity) {
  int done;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" : "=r"(done) : "r"(address(b)), "r"(parity) : "memory");
  return done;
}
// wait gives up after a while, so that a mistake cannot hang a card.
__device__ void wait(Barrier* b, unsigned parity) {
  for (long long start = clock64(); !hasEnded(b, parity) && clock64() - start < 2000000000;) {}
}
__device__ void load(void* to, const void* from, unsigned bytes, Barrier* b) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(address(to)), "l"(from), "r"(bytes), "r"(address(b)) : "memory");
}
__device__ void publish() {
  asm volatile("fence.proxy.async;" ::: "memory");
  cg::this_cluster().sync();
}

CLUSTERED(clusterRegisters, 12, 32, 4) {
  __shared__ int word;
  unsigned* mine = out + 16 * blockIdx.x;
  cg::cluster_group cluster = cg::this_cluster();
  int* next = cluster.map_shared_rank(&word, (cluster.block_rank() + 1) % 4);
  if (T > 0) return;
  mine[0] = cluster.block_rank(), mine[1] = cluster.num_blocks(), mine[2] = cluster.block_index().x, mine[3] = cluster.dim_blocks().x;
  mine[4] = __clusterIdx().x, mine[5] = __clusterGridDimInClusters().x, mine[6] = __clusterIdx().y + __clusterDim().z, mine[7] = __clusterDimIsSpecified();
  mine[8] = cluster.query_shared_rank(next), mine[9] = cluster.query_shared_rank(&word);
  mine[10] = __isShared(next), mine[11] = __isClusterShared(next), mine[12] = __isShared(cluster.map_shared_rank(&word, cluster.block_rank()));
}

KERNEL(noCluster, 3, 32) {
  cg::cluster_group cluster = cg::this_cluster();
  cluster.sync();
  out[I] = cluster.block_rank() + 10 * cluster.num_blocks() + 100 * __clusterIdx().x + 1000 * __clusterDimIsSpecified();
}

// Swizzles and descriptors go by the low bits of an address.
KERNEL(sharedAddresses, 1, 32) {
  __shared__ alignas(128) unsigned first[40];
  __shared__ alignas(256) unsigned second[72];
  extern __shared__ __align__(512) unsigned aligned[];
  first[T] = in[T], second[T] = in[32 + T], aligned[T] = in[64 + T];
  __syncthreads();
  out[T] = first[31 - T] + second[31 - T] + aligned[31 - T];
  if (T == 0) out[32] = address(first) & 0x3ffff, out[33] = address(second) & 0x3ffff, out[34] = address(aligned) & 0x3ffff;
}

CLUSTERED(distributedHistogram, 8, 128, 4) {
  __shared__ unsigned bins[64];
  cg::cluster_group cluster = cg::this_cluster();
  if (T < 64) bins[T] = 0;
  cluster.sync();
  for (int i = 0; i < 8; i++) {
    unsigned value = in[8 * I + i];
    atomicAdd(cluster.map_shared_rank(bins, value % 4) + value / 4 % 64, value >> 20);
  }
  cluster.sync();
  if (T < 64) out[64 * blockIdx.x + T] = bins[T];
}

CLUSTERED(ringWithSplitBarrier, 8, 96, 8) {
  __shared__ uint4 slots[96];
  cg::cluster_group cluster = cg::this_cluster();
  unsigned rank = cluster.block_rank();
  uint4 value = ((const uint4*)in)[I];
  for (int turn = 1; turn < 4; turn++) {
    cluster.sync();
    cluster.map_shared_rank(slots, (rank + turn) % 8)[95 - T] = value;
    cluster.barrier_arrive();
    value.x += turn;
    cluster.barrier_wait();
    value.y ^= cluster.map_shared_rank(slots, (rank + 3) % 8)[T].x + slots[T].w;
  }
  cluster.sync();
  ((uint4*)out)[I] = value;
}

KERNEL(bulkPipeline, 2, 160) {
  constexpr int stages = 3, words = 128;
  __shared__ alignas(16) unsigned tiles[stages][words];
  __shared__ Barrier full[stages], empty[stages];
  for (int s = 0; s < stages; s++) init(&full[s], 1), init(&empty[s], words);
  publish();
  unsigned sum = 0;
  for (int turn = 0; turn < 20; turn++) {
    int s = turn % stages, parity = turn / stages % 2;
    if (T == words) {
      wait(&empty[s], parity ^ 1);
      expect(&full[s], 4 * words);
      load(tiles[s], in + (20 * blockIdx.x + turn) * words, 16, &full[s]);
      load(tiles[s] + 4, in + (20 * blockIdx.x + turn) * words + 4, 4 * words - 16, &full[s]);
    } else if (T < words) {
      wait(&full[s], parity);
      sum = 3 * sum + tiles[s][(T + turn) % words];
      asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address(&empty[s])) : "memory");
    }
  }
  out[I] = sum;
}

KERNEL(bulkStores, 2, 64) {
  __shared__ alignas(16) unsigned tiles[2][64];
  for (int turn = 0; turn < 9; turn++) {
    if (T == 0) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
    __syncthreads();
    tiles[turn % 2][T] = in[I] + turn;
    publish();
    if (T > 0) continue;
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], 256;" ::"l"(in));
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;"
                 ::"l"(out + 64 * (9 * blockIdx.x + turn)), "r"(address(tiles[turn % 2])) : "memory");
  }
  if (T == 0) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
  __syncthreads();
  out[2048 + I] = out[64 * 9 * blockIdx.x + 63 - T];
}

KERNEL(bulkReductions, 1, 256) {
  __shared__ alignas(16) unsigned tile[256];
  // Some of the values are subnormal as floats.
  unsigned mask = T % 4 == 1 ? 0x80ff83ff : T % 8 == 2 ? 0x800fffff : ~0u;
  tile[T] = in[T] & mask;
  for (int i = 0; i < 27; i++) out[256 * i + T] = in[256 * (i + 1) + T] & mask;
  publish();
  if (T > 0) return;
  unsigned* to = out - 256;
#define REDUCE(form) asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." #form " [%0], [%1], 1024;" ::"l"(to += 256), "r"(address(tile)) : "memory");
  REDUCE(add.u32) REDUCE(add.s32) REDUCE(add.u64) REDUCE(add.f32) REDUCE(add.f64) REDUCE(add.noftz.f16) REDUCE(add.noftz.bf16)
  REDUCE(min.u32) REDUCE(min.s32) REDUCE(min.u64) REDUCE(min.s64) REDUCE(min.f16) REDUCE(min.bf16)
  REDUCE(max.u32) REDUCE(max.s32) REDUCE(max.u64) REDUCE(max.s64) REDUCE(max.f16) REDUCE(max.bf16)
  REDUCE(inc.u32) REDUCE(dec.u32) REDUCE(and.b32) REDUCE(and.b64) REDUCE(or.b32) REDUCE(or.b64) REDUCE(xor.b32) REDUCE(xor.b64)
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

CLUSTERED(multicast, 8, 128, 4) {
  __shared__ alignas(16) unsigned tile[128];
  __shared__ Barrier full;
  unsigned rank = cg::this_cluster().block_rank();
  init(&full, 1);
  publish();
  if (T == 0) {
    expect(&full, 512);
    // Each block sends a half to itself and to the block two ranks away.
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 256, [%2], %3;"
                 ::"r"(address(tile + rank / 2 * 64)), "l"(in + 64 * blockIdx.x), "r"(address(&full)), "h"((unsigned short)(5 << rank % 2)) : "memory");
  }
  wait(&full, 0);
  out[I] = tile[T];
  cg::this_cluster().sync();
}

CLUSTERED(betweenBlocks, 4, 64, 2) {
  __shared__ alignas(16) unsigned mine[64], copied[64], summed[64], sent[256], least[8];
  __shared__ Barrier full;
  unsigned other = cg::this_cluster().block_rank() ^ 1;
  mine[T] = in[I], summed[T] = in[1024 + I];
  if (T < 8) least[T] = ~0u;
  init(&full, 1);
  publish();
  if (T == 0) {
    expect(&full, 256 + 256 + 1024 + 256);
    asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];"
                 ::"r"(inBlock(copied, other)), "r"(address(mine)), "r"(inBlock(&full, other)) : "memory");
    asm volatile("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 [%0], [%1], 256, [%2];"
                 ::"r"(inBlock(summed, other)), "r"(address(mine)), "r"(inBlock(&full, other)) : "memory");
  }
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v2.b32 [%0], {%1, %2}, [%3];"
               ::"r"(inBlock(sent + 2 * T, other)), "r"(in[I]), "r"(T), "r"(inBlock(&full, other)) : "memory");
  asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b64 [%0], %1, [%2];"
               ::"r"(inBlock(sent + 128 + 2 * T, other)), "l"(in[I] * 0x100000001ull), "r"(inBlock(&full, other)) : "memory");
  asm volatile("red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.min.u32 [%0], %1, [%2];"
               ::"r"(inBlock(least + T % 8, other)), "r"(in[I]), "r"(inBlock(&full, other)) : "memory");
  wait(&full, 0);
  ((uint4*)out)[I] = {copied[T], summed[T], sent[T] + sent[64 + T] + sent[128 + T] + sent[192 + T], least[T % 8]};
  cg::this_cluster().sync();
}

CLUSTERED(remoteArrivals, 4, 64, 4) {
  __shared__ unsigned inbox[4];
  __shared__ Barrier full;
  cg::cluster_group cluster = cg::this_cluster();
  init(&full, 4);
  asm volatile("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed.aligned; barrier.cluster.wait.aligned;" ::: "memory");
  if (T < 4) {
    cluster.map_shared_rank(inbox, T)[cluster.block_rank()] = in[I];
    asm volatile("mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(inBlock(&full, T)) : "memory");
  }
  wait(&full, 0);
  out[I] = inbox[T % 4];
}

KERNEL(phasesAndCounts, 1, 1) {
  __shared__ Barrier b;
  unsigned long long state;
  init(&b, 3);
  asm volatile("mbarrier.arrive.noComplete.shared.b64 %0, [%1], 1;" : "=l"(state) : "r"(address(&b)) : "memory");
  asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(out[0]) : "l"(state));
  asm volatile("mbarrier.expect_tx.shared.b64 [%0], 48;" ::"r"(address(&b)) : "memory");
  asm volatile("mbarrier.arrive_drop.shared.b64 _, [%0], 2;" ::"r"(address(&b)) : "memory");
  out[1] = hasEnded(&b, 0), out[2] = hasEnded(&b, 1);
  asm volatile("mbarrier.complete_tx.shared.b64 [%0], 32;" ::"r"(address(&b)) : "memory");
  out[3] = hasEnded(&b, 0);
  asm volatile("mbarrier.complete_tx.shared.b64 [%0], 16;" ::"r"(address(&b)) : "memory");
  out[4] = hasEnded(&b, 0), out[5] = hasEnded(&b, 1);
  asm volatile("mbarrier.complete_tx.shared.b64 [%0], 16;" ::"r"(address(&b)) : "memory");
  expect(&b, 16);
  out[6] = hasEnded(&b, 1);
  asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(address(&b)) : "memory");
}

KERNEL(alignedMemcpyAsync, 2, 128) {
  __shared__ alignas(16) unsigned tile[512];
  __shared__ alignas(8) char room[sizeof(cuda::barrier<cuda::thread_scope_block>)];
  auto& barrier = *(cuda::barrier<cuda::thread_scope_block>*)room;
  if (T == 0) init(&barrier, 128);
  publish();
  cuda::memcpy_async(cg::this_thread_block(), tile, in + 512 * blockIdx.x, cuda::aligned_size_t<16>(sizeof tile), barrier);
  barrier.arrive_and_wait();
  out[I] = tile[T] ^ tile[511 - T];
}

ONE_PER_SM(specializedWarps, 2, 384) {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  if (T < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  else asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  unsigned leader, isLeader;
  asm volatile("{ .reg .pred p; elect.sync %0|p, 0xffffffff; selp.b32 %1, 1, 0, p; }" : "=r"(leader), "=r"(isLeader));
  out[I] = in[I] + 2 * leader + isLeader;
  asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
}
