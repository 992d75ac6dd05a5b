#include <cuda/atomic>
// Correct kernels that meet in global memory, or that handle unset values. Each of 8 blocks of 64 threads must leave 60 in each thread's place.
// in has a ramp from 0, and out starts unwritten.
#define I (blockIdx.x * 64 + T)

__device__ unsigned tickets, lock;
__device__ int parts[512], total;

// All threads fence, and then one takes the ticket with no fence of its own. The counter is reset with a plain store.
KERNEL(lastBlock) {
  __shared__ bool isLast;
  parts[I] = in[60];
  __threadfence();
  __syncthreads();
  if (T == 0) isLast = atomicAdd(&tickets, 1) == 7;
  __syncthreads();
  if (T == 63 && isLast) tickets = 0;
  for (int i = T; isLast && i < 512; i += 64) out[i] = parts[511 - i];
}

// Each block waits for the one after it, so all are there at once.
__device__ volatile int ready[9];
KERNEL(chain) {
  if (T == 0 && blockIdx.x < 7) {
    while (!ready[blockIdx.x + 1]) {}
    __threadfence();
  }
  __syncthreads();
  out[I] = blockIdx.x == 7 ? 60 : out[448 + 63 - T];
  __syncthreads();
  if (T == 0) __threadfence(), ready[blockIdx.x] = 1;
}

// The status and the value share a word, so nothing needs a fence.
__device__ volatile unsigned long long packed[8];
KERNEL(packedLookBack) {
  __shared__ int before;
  if (T == 0) {
    unsigned long long seen = 1ull << 32 | 60;
    if (blockIdx.x > 0) do seen = packed[blockIdx.x - 1]; while (seen == 0);
    packed[blockIdx.x] = seen, before = seen;
  }
  __syncthreads();
  out[I] = before;
}

// What one thread polls reaches the loop's condition through shared memory.
__device__ volatile int signalled;
KERNEL(pollThroughShared) {
  __shared__ int seen;
  if (I == 511) signalled = 60;
  int value = 0;
  while (value == 0) {
    __syncthreads();
    if (T == 0) seen = signalled;
    __syncthreads();
    value = seen;
  }
  out[I] = value;
}

KERNEL(lockPerWarp) {
  if (T % 32 == 0) {
    while (atomicCAS(&lock, 0, 1)) {}
    __threadfence();
    total += I;
    __threadfence();
    atomicExch(&lock, 0);
  }
  out[I] = 60;
}

__device__ cuda::atomic<int, cuda::thread_scope_device> turn;
KERNEL(releaseAndAcquire) {
  if (T == 0) while (turn.load(cuda::memory_order_acquire) != blockIdx.x) {}
  __syncthreads();
  out[I] = blockIdx.x ? out[I - 1 - T] : 60;
  __syncthreads();
  if (T == 0) turn.store(blockIdx.x + 1, cuda::memory_order_release);
}

KERNEL(pollerResetsFlag) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag(in[0]);
  if (I == 511) flag.store(1);
  if (I == 0) {
    while (!flag.load()) {}
    in[0] = 0;
  }
  out[I] = 60;
}

KERNEL(sameValueThenOwnRead) {
  in[1023] = 60;
  __threadfence_block();
  asm volatile("" ::: "memory");
  out[I] = in[1023];
}

KERNEL(guessThenSwap) {
  int old = in[1023], seen;
  do old = atomicCAS(in + 1023, seen = old, old * 3 + T); while (old != seen);
  out[I] = 60;
}

KERNEL(blockScopeInOneBlock) {
  atomicAdd_block(in + 512 + blockIdx.x, 1);
  __syncthreads();
  out[I] = in[512 + blockIdx.x] - 512 - blockIdx.x - 4;
}

// Whole warps write words, then single threads write bytes of them, and then vectors are read.
KERNEL(mixedWidths) {
  in[I] = 0;
  __syncthreads();
  ((char*)(in + blockIdx.x * 64))[4 * (63 - T)] = 15;
  __syncthreads();
  int4 v = ((int4*)in)[blockIdx.x * 16 + T % 16];
  out[I] = v.x + v.y + v.z + v.w;
}

// The upper lanes add up what the absent ones gave, and nothing reads their sums.
KERNEL(discardedLanes) {
  __shared__ int sums[64];
  if (T % 32 < 4) {
    int v = in[15];
    for (int d = 2; d > 0; d /= 2) v += __shfl_down_sync(0xf, v, d);
    sums[T] = v;
  }
  __syncthreads();
  out[I] = sums[T & 32];
}

KERNEL(copiesOfUnset) {
  int own[8], *heap = (int*)malloc(32);
  own[in[2]] = 60;
  for (int k = 0; k < in[8]; k++) heap[k] = own[k];
  in[512 + I] = heap[in[5]];
  int kept = out[I];
  out[I] = in[1] ? heap[in[2]] : kept;
  free(heap);
}

KERNEL(paddedStructs) {
  struct alignas(8) Item { char tag; int value; } items[4];
  items[in[1]].tag = 20, items[in[1]].value = 40;
  items[in[3]] = items[in[1]];
  out[I] = items[in[3]].tag + items[in[3]].value;
}

KERNEL(setOnEveryPathTaken) {
  int held[4];
  for (int k = 0; k < 4; k++) if (k < in[3]) held[k] = in[20 + k] - k;
  __syncthreads();
  int sum = 0;
  for (int k = 0; k < 4; k++) if (k < in[3] && held[k] > 0) sum += held[k];
  out[I] = sum;
}
