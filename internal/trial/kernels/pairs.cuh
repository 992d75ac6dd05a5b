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

// Calls visit(index, a, b) for the elements, where a null b is the repeated pattern.
// Most data is equal bit for bit, so equal runs of 16 bytes can be skipped.
template <class Visit>
__device__ void pairs(const void* a, const void* b, u64 pattern, long long n, int size, bool skip_equal, Visit visit) {
  const int per_run = 16 / size;
  const long long runs = n >> (__ffs(per_run) - 1);
  KERF_FOR_EACH(run, runs) {
    const ulonglong2 x = ((const ulonglong2*)a)[run], y = b ? ((const ulonglong2*)b)[run] : ulonglong2{pattern, pattern};
    if (skip_equal && x.x == y.x && x.y == y.y) continue;
#pragma unroll 1
    for (int k = 0; k < per_run; k++) {
      const int bit = 8 * size * k;
      visit(run * per_run + k, ((bit < 64 ? x.x : x.y) >> (bit & 63)) & all_bits(size), ((bit < 64 ? y.x : y.y) >> (bit & 63)) & all_bits(size));
    }
  }
  KERF_FOR_EACH(rest, n - runs * per_run) {
    const long long i = runs * per_run + rest;
    visit(i, load(a, i, size), b ? load(b, i, size) : pattern & all_bits(size));
  }
}
