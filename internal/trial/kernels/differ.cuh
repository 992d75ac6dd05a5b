// Finds the elements whose bits differ.
extern "C" __global__ void kerf_differ(const void* a, const void* b, u64 pattern, long long n, int size, Verdict* verdict) {
  Findings found;
  pairs(a, b, pattern, n, size, true, [&](long long i, u64 x, u64 y) {
    if (x != y) found.add(i);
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
