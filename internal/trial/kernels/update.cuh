// A buffer that is updated in place has its first content beside its right answer. Both kernels take floats.

// Writes how far the right answer moves each element, or 0 where that is not finite.
extern "C" __global__ void kerf_update_sizes(void* sizes, const void* want, const void* first, long long n, Type t) {
  KERF_FOR_EACH(i, n) {
    const u64 y = load(want, i, t.size), before = load(first, i, t.size);
    store(sizes, i, t.size, is_finite(y, t) && is_finite(before, t) ? encode(distance(y, before, t), t) : 0);
  }
}

// As updateTolerance in tolerance.go.
struct UpdateTolerance { double typical, rtol, least_rounding, most_rounding, rounding_share; };

// Finds the elements whose error is large beside their update. kerf_check judges those that are not finite.
extern "C" __global__ void kerf_check_update(const void* got, const void* want, const void* first, const unsigned char* mask, long long n,
                                             Type t, UpdateTolerance u, Verdict* verdict) {
  Findings found;
  pairs(got, want, 0, n, t.size, true, [&](long long i, u64 x, u64 y) {
    if (x == y || (mask && mask[i] != CHECKED)) return;
    const u64 before = load(first, i, t.size);
    if (!is_finite(x, t) || !is_finite(y, t) || !is_finite(before, t)) return;
    const double update = distance(y, before, t) + u.typical, size = absolute(y, t);
    const double rounding = fmax(u.least_rounding * size, fmin(u.most_rounding * size, u.rounding_share * update));
    if (distance(x, y, t) > __fma_rn(u.rtol, update, rounding)) found.add(i);
  });
  found.merge_into(verdict);
}
