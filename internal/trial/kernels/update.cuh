// As updateTolerance in tolerance.go.
struct UpdateTolerance { double typical, rtol, least_rounding, most_rounding, rounding_share; };

// Finds the floats whose error is large beside their update. kerf_check judges those that are not finite.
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
