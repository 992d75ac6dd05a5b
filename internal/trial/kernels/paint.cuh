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
  KERF_FOR_EACH(i, n) seen |= zeros[i].x | zeros[i].y;
  if (seen) zeros->x = seen;
}

// Its time is the cost of a launch.
extern "C" __global__ void kerf_idle() {}
