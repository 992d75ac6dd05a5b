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
