// What a mask says of an element.
enum Duty { IGNORED, CHECKED, LEFT_ALONE };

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

// Finds the elements whose bits differ.
extern "C" __global__ void kerf_differ(const void* a, const void* b, u64 pattern, long long n, int size, Verdict* verdict) {
  Findings found;
  pairs(a, b, pattern, n, size, true, [&](long long i, u64 x, u64 y) {
    if (x != y) found.add(i);
  });
  found.merge_into(verdict);
}

// Finds the wrong elements. A float was poisoned with the pattern, an integer with its right value xor the pattern.
extern "C" __global__ void kerf_check(const void* got, const void* want, const unsigned char* mask, long long n, Type t,
                                      double rtol, double atol, int poisoned, u64 pattern, Verdict* verdict) {
  Findings found;
  pairs(got, want, 0, n, t.size, !mask, [&](long long i, u64 x, u64 y) {
    const int duty = mask ? mask[i] : CHECKED;
    const bool unwritten = poisoned && x == ((t.klass == FLOAT ? pattern : y ^ pattern) & all_bits(t.size));
    if (duty == IGNORED) return;
    if (duty == LEFT_ALONE) {
      if (poisoned && !unwritten) found.add(i);
    } else if (x == y) {
    } else if (unwritten) {
      found.add(i);
      found.v.unwritten++;
    } else if (!is_finite(x, t) || !is_finite(y, t)) {
      if (!is_nan(x, t) || !is_nan(y, t)) found.add(i);
    } else {
      const double error = fmin(distance(x, y, t), 0x1.fffffffffffffp1023);
      found.v.max_error = max(found.v.max_error, (u64)__double_as_longlong(error));
      if (error > __fma_rn(rtol, absolute(y, t), atol)) found.add(i);
    }
  });
  found.merge_into(verdict);
}

// Marks the elements that two runs, over different patterns, both left as they were.
extern "C" __global__ void kerf_mark_unwritten(unsigned char* mask, const void* a, u64 pattern_a, const void* b, u64 pattern_b,
                                               long long n, int size) {
  KERF_FOR_EACH(i, n) {
    if (mask[i] && load(a, i, size) == (pattern_a & all_bits(size)) && load(b, i, size) == (pattern_b & all_bits(size))) mask[i] = LEFT_ALONE;
  }
}
