// Shared by kerf's own kernels and those made from a spec's each, expect and where.
typedef unsigned long long kerf_u64;

#define KERF_FOR_EACH(i, n) \
  _Pragma("unroll 1") \
  for (long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x; i < (n); i += gridDim.x * (long long)blockDim.x)

// The k-th output of SplitMix64, which needs no state.
__device__ inline kerf_u64 kerf_random(kerf_u64 seed, kerf_u64 k) {
  kerf_u64 z = seed + (k + 1) * 0x9E3779B97F4A7C15ull;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
  return z ^ (z >> 31);
}

// From 0 up to, but without, 1.
__device__ inline double kerf_unit(kerf_u64 bits) { return __dmul_rn((double)(bits >> 11), 0x1p-53); }
