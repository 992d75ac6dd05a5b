// One pass of a radix selection over the finite, non-zero magnitudes: among those
// whose higher bytes equal prefix, it counts each value of the byte at shift.
extern "C" __global__ void kerf_histogram(const void* want, const unsigned char* mask, long long n, Type t, u64 prefix, int shift, u64* all) {
  __shared__ unsigned bins[256];
  bins[threadIdx.x] = 0;
  __syncthreads();
  KERF_FOR_EACH(i, n) {
    const u64 bits = load(want, i, t.size), size = magnitude(bits, t);
    if (size && (size >> shift >> 8) == prefix && is_finite(bits, t) && (!mask || mask[i] == CHECKED)) atomicAdd(&bins[(size >> shift) & 255], 1);
  }
  __syncthreads();
  if (bins[threadIdx.x]) atomicAdd(&all[threadIdx.x], (u64)bins[threadIdx.x]);
}
