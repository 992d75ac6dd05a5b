// A buffer that is updated in place has its first content beside its right answer. Both kernels take floats.

// Writes how far the right answer moves each element, or 0 where that is not finite.
extern "C" __global__ void kerf_update_sizes(void* sizes, const void* want, const void* first, long long n, Type t) {
  KERF_FOR_EACH(i, n) {
    const u64 y = load(want, i, t.size), before = load(first, i, t.size);
    store(sizes, i, t.size, is_finite(y, t) && is_finite(before, t) ? encode(distance(y, before, t), t) : 0);
  }
}

// Finds the elements whose error is large beside their update. kerf_check judges those that are not finite.
extern "C" __global__ void kerf_check_update(const void* got, const void* want, const void* first, const unsigned char* mask, long long n,
                                             Type t, double rtol, double atol, double rounding, Verdict* verdict) {
  Findings found;
  pairs(got, want, 0, n, t.size, true, [&](long long i, u64 x, u64 y) {
    if (x == y || (mask && mask[i] != CHECKED)) return;
    const u64 before = load(first, i, t.size);
    if (!is_finite(x, t) || !is_finite(y, t) || !is_finite(before, t)) return;
    if (distance(x, y, t) > __fma_rn(rtol, distance(y, before, t), __fma_rn(rounding, absolute(y, t), atol))) found.add(i);
  });
  found.merge_into(verdict);
}
