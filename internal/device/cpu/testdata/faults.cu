// Each kernel has one mistake. A comment marks the line that the report must name.

KERNEL(readPastEnd) { out[blockIdx.x * 256 + T] = in[blockIdx.x * 256 + T + 1]; } // readPastEnd
KERNEL(writeBeforeStart) { out[(int)T - 1] = 1; } // writeBeforeStart
KERNEL(farAway) { out[T * 100000000LL] = 1; } // farAway
KERNEL(vectorPastEnd) { ((int4*)out)[T + 1] = int4{}; } // vectorPastEnd
KERNEL(nullPointer) { *(int*)(long long)in[0] = 1; } // nullPointer
KERNEL(misalignedVector) { *(int4*)(out + 1) = *(int4*)in; } // misalignedVector
KERNEL(misalignedWord) { out[0] = *(int*)((char*)in + in[2]); } // misalignedWord
KERNEL(atomicPastEnd) { atomicAdd(out + 1024, 1); } // atomicPastEnd

__device__ int helper(const int* p, int i) { return __ldg(p + i); } // inHelper
KERNEL(inHelper) { out[0] = helper(in, 1024); }

__constant__ int table[4] = {1, 2, 3, 4};
KERNEL(constantPastEnd) { out[T] = table[T]; } // constantPastEnd

KERNEL(sharedPastEnd) {
  __shared__ int first[32], second[32];
  second[T] = 0;
  first[T + 1] = 1; // sharedPastEnd
  __syncthreads();
  out[T] = first[in[T]] + second[in[T]];
}

KERNEL(dynamicPastEnd) {
  extern __shared__ int tile[];
  tile[T] = 1; // dynamicPastEnd
}

KERNEL(localPastEnd) {
  int own[8];
  for (int i = 0; i < 8; i++) own[i] = in[i];
  out[T] = own[in[T]]; // localPastEnd
}

KERNEL(unwritten) {
  __shared__ int tile[64];
  if (T < 63) tile[T] = T;
  __syncthreads();
  out[T] = tile[63 - T]; // unwritten
}

KERNEL(writtenByEarlierBlock) {
  __shared__ int tile[32];
  if (blockIdx.x < 7) tile[T] = T;
  __syncthreads();
  out[T] = tile[31 - T]; // writtenByEarlierBlock
}

KERNEL(atomicOnUnwritten) {
  __shared__ int bins[4];
  atomicAdd(&bins[T % 4], 1); // atomicOnUnwritten
  __syncthreads();
  out[T] = bins[T % 4];
}

KERNEL(readAfterWrite) {
  __shared__ int tile[64];
  tile[T] = in[T];
  out[T] = tile[T % 32]; // readAfterWrite
}

KERNEL(readTooEarly) {
  __shared__ int tile[64];
  tile[T] = in[T]; // readTooEarly
  out[T] = tile[63 - T];
}

KERNEL(writeAfterRead) {
  __shared__ int tile[64];
  for (int i = 0; i < in[2]; i++) {
    tile[T] = in[T] + i; // writeAfterRead
    __syncthreads();
    out[T] += tile[T % 32 + 32 * in[i]];
  }
}

KERNEL(twoWriters) {
  __shared__ int last;
  if (T % 32 == 0) last = T; // twoWriters
  __syncthreads();
  out[T] = last;
}

KERNEL(withinWarp) {
  __shared__ int tile[32];
  tile[T] = in[T];
  out[T] = tile[31 - T]; // withinWarp
}

KERNEL(byteRace) {
  __shared__ char bytes[64];
  bytes[T] = T;
  if (T == 40) out[0] = bytes[in[7]]; // byteRace
}

KERNEL(readBeforeAtomicsEnd) {
  __shared__ int bins[32];
  if (T < 32) bins[T] = 0;
  __syncthreads();
  atomicAdd(&bins[in[T] % 32], 1);
  if (T < 32) out[T] = bins[T]; // readBeforeAtomicsEnd
}

KERNEL(wrongNamedBarrier) {
  __shared__ int tile[128];
  tile[T] = T;
  asm volatile("bar.sync %0, 64;" ::"r"(1 + T / 64) : "memory");
  out[T] = tile[T % 64]; // wrongNamedBarrier
}

KERNEL(copyNotAwaited) {
  __shared__ int tile[32];
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((int)__cvta_generic_to_shared(tile + T)), "l"(in + T) : "memory");
  asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
  __syncthreads();
  out[T] = tile[T]; // copyNotAwaited
}

KERNEL(barrierInOneWarp) {
  if (T < 32) {
    __syncthreads(); // barrierInOneWarp
    out[T] = 1;
  }
  __syncthreads();
  in[T] = 2;
}

KERNEL(barrierInHalfAWarp) {
  if (T < 16) {
    __syncthreads(); // barrierInHalfAWarp
    out[T] = 1;
  }
  __syncthreads();
  in[T] = 2;
}

KERNEL(barrierGoneAround) {
  if (T < 16) __syncthreads(); // barrierGoneAround
  out[T] = 1;
}

KERNEL(barrierInUnevenLoop) {
  for (int i = 0; i < in[T / 32 + 1]; i++) __syncthreads(); // barrierInUnevenLoop
  out[T] = 1;
}

KERNEL(barrierTooLarge) { asm volatile("bar.sync 1, 96;"); } // barrierTooLarge

KERNEL(shuffleNobodyJoins) {
  if (T < 16) out[T] = __shfl_down_sync(~0u, in[T], 1); // shuffleNobodyJoins
  __syncthreads();
  in[T] = 2;
}

KERNEL(maskWithoutSelf) { out[T] = __ballot_sync(0xffff, in[T]); } // maskWithoutSelf
KERNEL(failedAssert) { assert(in[T] != 5); } // failedAssert
KERNEL(trapped) { if (T == 3) __trap(); } // trapped

__device__ __noinline__ int endless(int* p) { return *(volatile int*)p < 0 ? 0 : endless(p) * endless(p) + 1; } // endlessRecursion
KERNEL(endlessRecursion) { out[0] = endless(in); }

KERNEL(wildCall) { ((void (*)())in)(); } // wildCall

KERNEL(broadcastRace) {
  __shared__ int scale;
  if (T == 0) scale = in[3];
  int factor = scale; // broadcastRace
  for (int i = T; i < in[500]; i += 64) out[i] = factor * in[i];
}

KERNEL(broadcastOverwritten) {
  __shared__ int scale;
  for (int i = 1; i < in[4]; i++) {
    if (T == 0) scale = in[i]; // broadcastOverwritten
    __syncthreads();
    out[T] += T > i ? scale : 0;
  }
}

KERNEL(selectedUnwritten) {
  __shared__ int parts[4];
  int n = in[3], sum = 0;
  if (T < n) parts[T] = in[T];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 4; i++) sum += i <= n ? parts[i] : 0; // selectedUnwritten
  out[T] = sum;
}

KERNEL(sumWithoutAtomics) {
  __shared__ int total;
  if (T == 0) total = 0;
  __syncthreads();
  if (T % 32 == 0) total += in[T] + 1; // sumWithoutAtomics
  __syncthreads();
  out[T] = total;
}

// Unrolled loops over a tile take a path of their own through the emulator.
template <int skew, int filled, bool synced>
__device__ void sweep(int* out, int* in) {
  __shared__ int tile[72];
  if (T < 8) tile[T] = 0;
  for (int step = 0; step < in[2]; step++) {
    if (T + 8 < filled) tile[T + 8] = in[T + step]; // sweepOverwritten
    __syncthreads();
    int* start = (int*)((char*)(tile + T) + in[skew]);
#pragma unroll
    for (int k = 0; k <= 8; k++) out[T] += start[k]; // sweepPastEnd // sweepMisaligned // sweepUnwritten
    if (synced) __syncthreads();
  }
}
KERNEL(sweepPastEnd) { sweep<4, 72, true>(out, in); }
KERNEL(sweepMisaligned) { sweep<2, 72, true>(out, in); }
KERNEL(sweepUnwritten) { sweep<0, 71, true>(out, in); }
KERNEL(sweepOverwritten) { sweep<0, 72, false>(out, in); }

KERNEL(heapPastEnd) { volatile int* p = (int*)malloc(in[12]); p[T] = 1; } // heapPastEnd
KERNEL(useAfterFree) { int* p = (int*)malloc(4); free(p); out[0] = *(volatile int*)p; } // useAfterFree
KERNEL(freeTwice) { void* volatile p = malloc(4); free(p); free(p); } // freeTwice
