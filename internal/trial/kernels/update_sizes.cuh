// For floats that are updated in place, writes how far the right answer moves each element, or 0 where that is not finite.
extern "C" __global__ void kerf_update_sizes(void* sizes, const void* want, const void* first, long long n, Type t) {
  KERF_FOR_EACH(i, n) {
    const u64 y = load(want, i, t.size), before = load(first, i, t.size);
    store(sizes, i, t.size, is_finite(y, t) && is_finite(before, t) ? encode(distance(y, before, t), t) : 0);
  }
}
