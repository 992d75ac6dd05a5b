// Kernels that reach the card's ceilings. All take the same arguments, and blocks of 256 threads.
#define BENCHMARK(name) extern "C" __global__ void __launch_bounds__(256) name(float4* to, const float4* from, int n)

#define ID (blockIdx.x * 256 + threadIdx.x)

BENCHMARK(kerf_dram) { to[ID] = from[ID]; }

// Each thread reads 64 of n elements, past the L1 cache. Warps start far apart, since L2 would serve those in step at once.
BENCHMARK(kerf_l2) {
  const unsigned first = (ID / 32 * 2654435761u >> 10) * 32 + ID % 32;
  float sum = 0;
#pragma unroll 8
  for (unsigned k = 0; k < 64; k++) {
    const float4 v = __ldcg(from + ((first + k * 32) & (n - 1)));
    sum += v.x + v.y + v.z + v.w;
  }
  if (sum == 1) to->x = sum;
}

// Each lane writes a part of a sector that is far from its neighbours'.
BENCHMARK(kerf_scatter) { to[ID * 2654435761u >> 8 & (n - 1)].x = 0; }

BENCHMARK(kerf_atomics) { atomicAdd(&to->x, 1.f); }

BENCHMARK(kerf_blocks) {}

// For Blackwell the compiler would unroll 32 rounds, and take ten seconds over it.
#if __CUDA_ARCH__ >= 1000
#define FEW_ROUNDS _Pragma("unroll 4")
#else
#define FEW_ROUNDS
#endif

// Each of the n rounds has 64 operations in eight chains. A chain's registers are all of one type.
#define CHAINS(name, type, step)                                             \
  BENCHMARK(name) {                                                           \
    type x[8][4], a = ((const type*)from)[0], b = ((const type*)from)[1];    \
    for (int i = 0; i < 32; i++) x[i / 4][i % 4] = ((const type*)from)[i + threadIdx.x]; \
    FEW_ROUNDS for (int round = 0; round < n; round++) {                     \
      _Pragma("unroll") for (int i = 0; i < 64; i++) {                       \
        type* c = x[i % 8];                                                  \
        step;                                                                \
      }                                                                      \
    }                                                                        \
    type sum = 0;                                                            \
    for (int i = 0; i < 32; i++) sum += x[i / 4][i % 4];                     \
    if (sum == 1) to->x = sum;                                               \
  }

CHAINS(kerf_f32, float, c[0] = fmaf(c[0], a, b))
CHAINS(kerf_f64, double, c[0] = fma(c[0], a, b))
CHAINS(kerf_f16_plain, unsigned, asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(c[0]) : "r"(a), "r"(b)))

#if __CUDA_ARCH__ >= 900
CHAINS(kerf_f64_tensor, double,
       if (i % 2) asm volatile("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %4}, {%5}, {%0, %1, %2, %3};"
                               : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3]) : "d"(a), "d"(b)))
#elif __CUDA_ARCH__ >= 800
CHAINS(kerf_f64_tensor, double,
       asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(c[0]), "+d"(c[1]) : "d"(a), "d"(b)))
#endif

#if __CUDA_ARCH__ == 900
// Only wgmma reaches Hopper's ceiling. Four of them give each warp as much work as 64 of the other cards' instructions.
#define ROW(r) "d" #r "0, d" #r "1, d" #r "2, d" #r "3, d" #r "4, d" #r "5, d" #r "6, d" #r "7"
#define SUMS "{" ROW() "," ROW(1) "," ROW(2) "," ROW(3) "," ROW(4) "," ROW(5) "," ROW(6) "," ROW(7) "}"
#define WGMMA(shape, rest, add) "wgmma.mma_async.sync.aligned.m64n128" shape " " SUMS ", %1, %1, " add ", 1, 1" rest ";"
#define TENSOR(name, shape, rest)                                                                      \
  BENCHMARK(name) {                                                                                     \
    __shared__ __align__(1024) float4 tile[1024];                                                      \
    for (int i = threadIdx.x; i < 1024; i += 256) tile[i] = from[i];                                   \
    __syncthreads();                                                                                   \
    const unsigned long long swizzled = 1ull << 62 | 64ull << 32 | 1 << 16;                            \
    const unsigned long long descriptor = swizzled | (__cvta_generic_to_shared(tile) & 0x3FFFF) >> 4; \
    for (int round = 0; round < n; round++) {                                                          \
      float first;                                                                                     \
      asm volatile("{ .reg .f32 d<78>; wgmma.fence.sync.aligned;" WGMMA(shape, rest, "0")              \
                   WGMMA(shape, rest, "1") WGMMA(shape, rest, "1") WGMMA(shape, rest, "1")             \
                   "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; mov.f32 %0, d0; }" \
                   : "=f"(first) : "l"(descriptor));                                                   \
      if (first == 1) to->x = first;                                                                   \
    }                                                                                                  \
  }
TENSOR(kerf_tf32, "k8.f32.tf32.tf32", "")
TENSOR(kerf_f16, "k16.f32.f16.f16", ", 0, 0")
TENSOR(kerf_f8, "k32.f32.e4m3.e4m3", "")
#else
// A step is as much work on every card, so an older one repeats its smaller instruction.
#define SUM2 "{%0, %1}"
#define SUM4 "{%0, %1, %2, %3}"
#define TENSOR(name, times, form, sum, inputs, scales)                                                 \
  CHAINS(name, unsigned, _Pragma("unroll") for (int k = 0; k < times; k++)                             \
         asm volatile("mma.sync.aligned." form " " sum ", " inputs ", " sum scales ";"                 \
                      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3]) : "r"(a), "r"(b), "h"((short)0)))
#define WIDE "{%4, %4, %4, %4}, {%5, %5}"
#if __CUDA_ARCH__ >= 800
TENSOR(kerf_tf32, 1, "m16n8k8.row.col.f32.tf32.tf32.f32", SUM4, WIDE, "")
TENSOR(kerf_f16, 1, "m16n8k16.row.col.f32.f16.f16.f32", SUM4, WIDE, "")
TENSOR(kerf_f16_acc16, 1, "m16n8k16.row.col.f16.f16.f16.f16", SUM2, WIDE, "")
TENSOR(kerf_i8, 1, "m16n8k32.row.col.s32.s8.s8.s32", SUM4, WIDE, "")
#elif __CUDA_ARCH__ >= 750
TENSOR(kerf_f16, 2, "m16n8k8.row.col.f32.f16.f16.f32", SUM4, "{%4, %4}, {%5}", "")
TENSOR(kerf_f16_acc16, 2, "m16n8k8.row.col.f16.f16.f16.f16", SUM2, "{%4, %4}, {%5}", "")
TENSOR(kerf_i8, 4, "m8n8k16.row.col.s32.s8.s8.s32", SUM2, "{%4}, {%5}", "")
TENSOR(kerf_i4, 4, "m8n8k32.row.col.s32.s4.s4.s32", SUM2, "{%4}, {%5}", "")
#elif __CUDA_ARCH__ >= 700
TENSOR(kerf_f16, 2, "m8n8k4.row.col.f16.f16.f16.f16", SUM4, "{%4, %4}, {%5, %5}", "")
#endif
#if __CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 900
TENSOR(kerf_i4, 1, "m16n8k64.row.col.s32.s4.s4.s32", SUM4, WIDE, "")
#endif
#define RELEASE (100 * __CUDACC_VER_MAJOR__ + __CUDACC_VER_MINOR__)
#define HAS_F8 (__CUDA_ARCH__ == 890 || __CUDA_ARCH__ >= 1200)
#if HAS_F8 && RELEASE >= 1204
TENSOR(kerf_f8, 1, "m16n8k32.row.col.f32.e4m3.e4m3.f32", SUM4, WIDE, "")
#endif
#if HAS_F8 && RELEASE >= 1208
TENSOR(kerf_f8_acc16, 1, "m16n8k32.row.col.f16.e4m3.e4m3.f16", SUM2, WIDE, "")
#endif
#if __CUDA_ARCH__ >= 1200
TENSOR(kerf_f4, 1, "m16n8k64.row.col.kind::mxf4.block_scale.f32.e2m1.e2m1.f32.ue8m0", SUM4, WIDE, ", %4, {%6, %6}, %5, {%6, %6}")
#endif
#endif
