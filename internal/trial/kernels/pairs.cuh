// All zero when nothing was found.
struct Verdict { u64 count, unwritten, first_inverted, last, max_error; };

// What one thread found.
struct Findings {
  Verdict v = {};

  __device__ void add(long long i) {
    v.count++;
    v.first_inverted = max(v.first_inverted, ~(u64)i);
    v.last = max(v.last, (u64)i);
  }

  __device__ void merge_into(Verdict* all) const {
    if (v.max_error > *(volatile u64*)&all->max_error) atomicMax(&all->max_error, v.max_error);
    if (v.unwritten) atomicAdd(&all->unwritten, v.unwritten);
    if (!v.count) return;
    atomicAdd(&all->count, v.count);
    atomicMax(&all->first_inverted, v.first_inverted);
    atomicMax(&all->last, v.last);
  }
};

// The last bytes of a buffer, which are fewer than 16.
__device__ inline ulonglong2 load_end(const void* start, int bytes) {
  ulonglong2 all = {};
#pragma unroll 1
  for (int k = bytes - 1; k >= 0; k--) all = {all.x << 8 | ((const unsigned char*)start)[k], all.y << 8 | all.x >> 56};
  return all;
}

// Calls visit(index, a, b) for the elements, where a null b is the repeated pattern.
// Most data is equal bit for bit, so equal runs of 16 bytes can be skipped. A second call of visit would double the time to compile.
template <class Visit>
__device__ void pairs(const void* a, const void* b, u64 pattern, long long n, int size, bool skip_equal, Visit visit) {
  const int shift = __ffs(size) - 1;
  KERF_FOR_EACH(run, (n * size + 15) / 16) {
    const int bytes = min(n * size - 16 * run, 16ll);
    const ulonglong2 *from_a = (const ulonglong2*)a + run, *from_b = (const ulonglong2*)b + run;
    ulonglong2 x, y = {pattern, pattern};
    if (bytes == 16) {
      x = *from_a;
      if (b) y = *from_b;
    } else {
      x = load_end(from_a, bytes);
      if (b) y = load_end(from_b, bytes);
    }
    if (skip_equal && x.x == y.x && x.y == y.y) continue;
#pragma unroll 1
    for (int at = 0; at < bytes; at += size) {
      visit((16 * run + at) >> shift, ((at < 8 ? x.x : x.y) >> (8 * at & 63)) & all_bits(size), ((at < 8 ? y.x : y.y) >> (8 * at & 63)) & all_bits(size));
    }
  }
}
