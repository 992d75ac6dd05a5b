// Each kernel has one mistake. A comment marks the line that the report must start with.
#define I (blockIdx.x * blockDim.x + T)
#define SHARED(p) "r"((unsigned)__cvta_generic_to_shared(p))
#define CLUSTER_SYNC asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")
#define PAIR(name) extern "C" __global__ void __cluster_dims__(2) name(int* out, int* in)

KERNEL(writeThenRead) { if (I == 0) in[9] = 1; if (I == 255) out[0] = in[9]; } // writeThenRead
KERNEL(readThenWrite) { if (I == 255) in[9] = 1; if (I == 0) out[0] = in[9]; } // readThenWrite
KERNEL(agreedThenRead) { if (blockIdx.x < 3) in[9] = 1; else out[T] = in[9]; } // agreedThenRead
KERNEL(oneByteOfAWarp) { if (blockIdx.x == 0) in[T] = 1; else if (T == 5) ((char*)in)[30] = 2; } // oneByteOfAWarp
KERNEL(readsCountEarly) { out[I] = atomicAdd(in, 1); out[512 + I] = in[0]; } // readsCountEarly
KERNEL(lanesOfOneWarp) { in[0] += in[T + 1]; } // lanesOfOneWarp
KERNEL(throughStoredPointer) { int* p = (int*)(in[0] + (volatile long long)out); p[0] = I; } // throughStoredPointer
__device__ int variable;
KERNEL(onVariable) { variable = I; } // onVariable
KERNEL(onHeap) { __shared__ int* p; if (T == 0) p = (int*)malloc(4); __syncthreads(); if (T % 32 == 0) *p = T; } // onHeap

KERNEL(unsetAccumulator) { int sum; for (int k = 0; k < in[5]; k++) sum = sum * in[k] + 1; out[T] = sum; } // unsetAccumulator
KERNEL(unsetIndex) { int at[4]; at[in[1]] = 0; out[at[in[2]]] = 1; } // unsetIndex
KERNEL(unsetThroughShared) {
  __shared__ int tile[32];
  int own[4];
  own[in[1]] = 0;
  tile[T] = own[in[2]];
  __syncthreads();
  out[T] = tile[31 - T] * in[T]; // unsetThroughShared
}
KERNEL(unsetFragment) {
  int c, d;
  for (int k = 0; k < in[2]; k++) asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%2}, {%0, %1};" : "+r"(c), "+r"(d) : "r"(in[k])); // unsetFragment
  out[T] = c;
}
KERNEL(unsetAtomic) { atomicAdd(in, out[T]); } // unsetAtomic

#define LOAD(to, bytes, barrier) asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::SHARED(to), "l"(in), "r"(bytes), SHARED(barrier))
#define WITH_BARRIER __shared__ alignas(128) int tile[64]; __shared__ long long full; asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::SHARED(&full));
KERNEL(oddBulkSize) { WITH_BARRIER LOAD(tile, in[20], &full); } // oddBulkSize
KERNEL(misalignedBulk) { WITH_BARRIER LOAD(tile + in[1], 16, &full); } // misalignedBulk
KERNEL(bulkPastTile) { WITH_BARRIER LOAD(tile + 4, 256, &full); } // bulkPastTile
KERNEL(bulkPastBuffer) { WITH_BARRIER in += 1020; LOAD(tile, 32, &full); } // bulkPastBuffer
KERNEL(barrierNeverSetUp) { __shared__ long long full; asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::SHARED(&full)); } // barrierNeverSetUp
KERNEL(arrivalTooMany) { WITH_BARRIER asm volatile("mbarrier.arrive.shared.b64 _, [%0], 2;" ::SHARED(&full)); } // arrivalTooMany
KERNEL(notATensorMap) { WITH_BARRIER asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];" ::"l"(in), SHARED(tile)); } // notATensorMap

#define PRODUCT(descriptor) asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0, %1, %2, %3}, %4, %4, 0;" : "=r"(d[0]), "=r"(d[1]), "=r"(d[2]), "=r"(d[3]) : "l"(descriptor))
#define FENCE int d[4]; asm volatile("wgmma.fence.sync.aligned;");
KERNEL(halfAWarpgroup) { FENCE PRODUCT(0ull); } // halfAWarpgroup
KERNEL(wildDescriptor) { FENCE PRODUCT(999ull); } // wildDescriptor
KERNEL(unsetSums) {
  __shared__ alignas(128) int tile[128];
  tile[T] = 1;
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  FENCE
  asm volatile("wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.s8 {%0, %1, %2, %3}, %4, %4, 1;" : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) : "l"(__cvta_generic_to_shared(tile) >> 4 & 0x3fff)); // unsetSums
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : "+r"(d[0]));
  out[T] = d[0];
}
// Thread 0 copies the tile. The warpgroup that it is not in needs a barrier.
KERNEL(otherGroupsCopy) {
  __shared__ alignas(128) int tile[32];
  for (int k = 0; T == 0 && k < 32; k += 4) asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;" ::SHARED(tile + k), "l"(in));
  FENCE PRODUCT(__cvta_generic_to_shared(tile) >> 4 & 0x3fff); // otherGroupsCopy
}
KERNEL(noProductFence) { int d[4]; PRODUCT(0ull); } // noProductFence
KERNEL(warpLeavesItsGroup) { if (T >= 96) return; FENCE PRODUCT(0ull); } // warpLeavesItsGroup

__device__ int* inRank(int* p, int rank) { asm("mapa.u64 %0, %0, %1;" : "+l"(p) : "r"(rank)); return p; }
PAIR(absentRank) { __shared__ int word; CLUSTER_SYNC; *inRank(&word, in[2]) = 1; CLUSTER_SYNC; } // absentRank
PAIR(beforeItStarts) { __shared__ int word; if (I == 0) *inRank(&word, 1) = 1; CLUSTER_SYNC; } // beforeItStarts
PAIR(remotePastEnd) { __shared__ int words[4]; CLUSTER_SYNC; if (I == 0) inRank(words, 1)[in[4]] = 1; CLUSTER_SYNC; } // remotePastEnd
PAIR(clusterBarrierUnreached) { if (I < 32) CLUSTER_SYNC; else __syncthreads(); } // clusterBarrierUnreached
