// State spaces, variables and atomics.

__constant__ short primes[2][3] = {{2, 3, 5}, {-7, 11}};
__constant__ double weights[] = {0.5, -1e300, 3.25};
__device__ unsigned counter = 17;
__device__ char greeting[] = "hello";
__device__ struct __attribute__((packed)) {
  char tag;
  const char* text;
} unaligned = {3, greeting + 1};
__device__ struct {
  unsigned* counter;
  const double* weight;
  float scale;
} links = {&counter, weights + 2, 2.5f};

KERNEL(initializedVariables, 1, 32) {
  out[T] = primes[T % 2][T % 3] + __double2hiint(weights[T % 3]) + greeting[T % 6];
  out[T + 32] = *links.counter + (unsigned)(*links.weight * 4) + (unsigned)links.scale + unaligned.text[T % 4];
}

__device__ __noinline__ unsigned inspect(const unsigned* p) {
  return *p * 16 + __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p) + 8 * __isConstant(p);
}

__constant__ unsigned fixed[2] = {100, 200};

KERNEL(genericAddresses, 2, 64) {
  __shared__ unsigned tile[64];
  unsigned own[4] = {in[I], 1, 2, 3};
  tile[T] = in[I + 1];
  __syncthreads();
  const unsigned* choices[] = {in + T, tile + 63 - T, own + T % 3, fixed + T % 2};
  out[I] = inspect(choices[in[I] % 4]);
}

KERNEL(vectorsAndNarrowTypes, 1, 64) {
  __shared__ uchar4 bytes[64];
  extern __shared__ double2 pairs[];
  bytes[T] = ((const uchar4*)in)[T];
  pairs[T] = __ldg((const double2*)in + T);
  __syncthreads();
  uchar4 b = bytes[63 - T];
  short4 s = __ldcs((const short4*)in + T);
  ((int4*)out)[T] = int4{b.x + b.w, (signed char)b.y, s.x * s.w, ((const signed char*)bytes)[in[T] % 256]};
  __stcg((double2*)out + 64 + T, pairs[T ^ 33]);
  ((char*)(out + 1024))[T] = s.z;
}

KERNEL(neighbouringBytes, 2, 128) {
  __shared__ unsigned char bytes[128];
  bytes[T % 4 * 32 + T / 4] = in[I];
  bytes[T % 4 * 32 + T / 4] += in[T];
  __syncthreads();
  out[I] = bytes[T];
}

KERNEL(localArrays, 2, 40) {
  unsigned own[20];
  for (int i = 0; i < 20; i++) own[i] = in[I + i];
  for (int i = 1; i < 20; i++)
    for (int j = i; j > 0 && own[j] < own[j - 1]; j--) {
      unsigned larger = own[j - 1];
      own[j - 1] = own[j], own[j] = larger;
    }
  out[I] = own[T % 20];
}

KERNEL(histogram, 16, 256) {
  __shared__ unsigned bins[64];
  if (T < 64) bins[T] = 0;
  __syncthreads();
  for (int i = I; i < 16384; i += 4096) atomicAdd(&bins[in[i] % 64], 1);
  __syncthreads();
  if (T < 64) atomicAdd(out + T, bins[T]);
}

KERNEL(contendedAtomics, 40, 128) {
  unsigned x = in[I];
  atomicAdd(out, x), atomicMax(out + 1, x), atomicMin((int*)out + 2, (int)x), atomicXor(out + 3, x);
  atomicOr(out + 4, 1 << x % 19), atomicInc(out + 5, 1000), atomicDec(out + 6, 77), atomicSub(out + 7, 3);
  atomicAdd((unsigned long long*)out + 4, (unsigned long long)x << 9);
  atomicAdd((float*)out + 10, (float)(x % 8)), atomicAdd((double*)out + 6, (double)x);
  out[64 + atomicAdd(out + 14, 1)] = 1;
  unsigned short *half = (unsigned short*)(out + 15) + T % 2, seen = 0, old;
  while (T < 4 && (old = atomicCAS(half, seen, (unsigned short)(seen + 1))) != seen) seen = old;
}

KERNEL(guessThenAtomic, 2, 256) {
  __shared__ unsigned product, largest;
  if (T == 0) product = 1, largest = 0;
  __syncthreads();
  unsigned old = product, seen, x = in[I] | 1;
  do old = atomicCAS(&product, seen = old, old * x);
  while (old != seen);
  if (x > largest) atomicMax(&largest, x);
  __syncthreads();
  out[I] = product + largest;
}

KERNEL(asyncCopies, 2, 64) {
  __shared__ uint4 stages[2][64];
  auto fetch = [&](int step) {
    unsigned to = __cvta_generic_to_shared(&stages[step % 2][T]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + 4 * (I + 128 * step)), "r"(T % 5 * 4) : "memory");
    asm volatile("cp.async.commit_group;" ::: "memory");
  };
  fetch(0);
  for (int step = 0; step < 5; step++) {
    fetch(step + 1);
    asm volatile("cp.async.wait_group 1;" ::: "memory");
    __syncthreads();
    uint4 v = stages[step % 2][63 - T];
    out[I] = out[I] * 3 + v.x + (v.y ^ v.z) - v.w;
    __syncthreads();
  }
  asm volatile("cp.async.wait_all;" ::: "memory");
}

KERNEL(predicatedCopies, 1, 32) {
  __shared__ uint2 pairs[32];
  asm volatile("{ .reg .pred skip; setp.ne.u32 skip, %2, 0; cp.async.ca.shared.global.L2::128B [%0], [%1], 8, skip; }"
               ::"r"((unsigned)__cvta_generic_to_shared(pairs + T)), "l"(in + 2 * T), "r"(in[T] % 2) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  out[T] = pairs[T].x + pairs[T].y;
}

KERNEL(tiledProduct, 4, 256) {
  __shared__ float left[16][17], right[16][16];
  int x = T % 16, y = T / 16;
  float sum = 0;
  for (int start = 0; start < 64; start += 16) {
    left[x][y] = (int)in[y * 64 + start + x], right[y][x] = (int)in[1024 + (start + y) * 64 + blockIdx.x * 16 + x];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum = __fmaf_rn(left[k][y], right[k][x], sum);
    __syncthreads();
  }
  out[I] = __float_as_uint(sum);
}

struct Link {
  unsigned value;
  Link* next;
};

KERNEL(heapList, 3, 50) {
  Link* head = nullptr;
  for (int i = 0; i < in[I] % 5; i++) head = new Link{in[I + i], head};
  while (Link* link = head) {
    out[I] = out[I] * 7 + link->value + (size_t)link % 16;
    head = link->next;
    delete link;
  }
  if (I == 0) out[200] = malloc(in[0] | 1 << 30) == nullptr;
}
