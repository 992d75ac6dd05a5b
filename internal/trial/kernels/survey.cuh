struct Survey { u64 checked, left_alone, nans, infinities, zeros, lenient; };

// Counts what would make a right answer prove little. Zero would pass for a lenient element.
extern "C" __global__ void kerf_survey(const void* want, const unsigned char* mask, long long n, Type t, double rtol, double atol, Survey* all) {
  Survey s = {};
  KERF_FOR_EACH(i, n) {
    const int duty = mask ? mask[i] : CHECKED;
    s.left_alone += duty == LEFT_ALONE;
    if (duty != CHECKED) continue;
    s.checked++;
    const u64 bits = load(want, i, t.size);
    if (is_nan(bits, t)) s.nans++;
    else if (!is_finite(bits, t)) s.infinities++;
    else if (magnitude(bits, t) == 0) s.zeros++;
    else s.lenient += absolute(bits, t) <= __fma_rn(rtol, absolute(bits, t), atol);
  }
  add_up(&all->checked, s.checked);
  add_up(&all->left_alone, s.left_alone);
  add_up(&all->nans, s.nans);
  add_up(&all->infinities, s.infinities);
  add_up(&all->zeros, s.zeros);
  add_up(&all->lenient, s.lenient);
}
