// Writes the repeated pattern or, if base is not null, base with the pattern's bits flipped.
extern "C" __global__ void kerf_paint(void* data, const void* base, long long bytes, u64 pattern) {
  KERF_FOR_EACH(i, bytes / 16) {
    const ulonglong2 old = base ? ((const ulonglong2*)base)[i] : ulonglong2{};
    ((ulonglong2*)data)[i] = {old.x ^ pattern, old.y ^ pattern};
  }
  KERF_FOR_EACH(rest, bytes % 16) {
    const long long i = bytes / 16 * 16 + rest;
    store(data, i, 1, (base ? load(base, i, 1) : 0) ^ (pattern >> (i % 8 * 8)));
  }
}

// Reading leaves L2 full of clean lines. Writing would leave dirty ones, for the timed kernel to pay for.
extern "C" __global__ void kerf_flush(ulonglong2* zeros, long long n) {
  u64 seen = 0;
  long long done = 0;
#if __CUDA_ARCH__ >= 800
  // A line that a kernel loaded with evict_last gives way only to another such line, and up to 3/4 of L2 can hold them.
  // So the first lines are loaded in that way, and then made ordinary.
  done = n / 8 * 3;
  u64 policy;
  asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
  KERF_FOR_EACH(i, done) {
    u64 x, y;
    asm("ld.global.L2::cache_hint.v2.u64 {%0, %1}, [%2], %3;" : "=l"(x), "=l"(y) : "l"(zeros + i), "l"(policy));
    seen |= x | y;
  }
  // Adding seen, which is 0, makes this wait for the loads.
  KERF_FOR_EACH(i, done) if (i % 8 == 0) asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(zeros + i + seen));
#endif
  KERF_FOR_EACH(i, n - done) seen |= zeros[done + i].x | zeros[done + i].y;
  if (seen) zeros->x = seen;
}

// Its time is the cost of a launch.
extern "C" __global__ void kerf_idle() {}
