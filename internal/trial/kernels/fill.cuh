// Every operation here names its rounding, so that each device gives the same bits.
enum Distribution { CONSTANT = 1, UNIFORM, NORMAL, INTEGERS };

// Takes 0 < x <= 1. With x = m * 2^e, log m = 2 atanh((m - 1) / (m + 1)).
__device__ inline double logarithm(double x) {
  const int e = ((__double2hiint(__dmul_rn(x, 1.4142135623730951)) >> 20) & 0x7FF) - 1023;
  const double m = __dmul_rn(x, power_of_two(-e));
  const double s = __ddiv_rn(__dadd_rn(m, -1), __dadd_rn(m, 1)), square = __dmul_rn(s, s);
  double sum = 0;
#pragma unroll
  for (int k = 21; k > 0; k -= 2) sum = __fma_rn(sum, square, 2. / k);
  return __fma_rn(sum, s, __dmul_rn(e, 0.6931471805599453));
}

// Takes abs(x) <= pi / 2.
__device__ inline double sine(double x) {
  const double square = __dmul_rn(x, x);
  double product = 1;
#pragma unroll
  for (int k = 20; k > 0; k -= 2) product = __fma_rn(__dmul_rn(product, square), -1. / (k * (k + 1)), 1);
  return __dmul_rn(product, x);
}

// Box and Muller's method.
__device__ inline double normal(u64 bits) {
  const double radius = __dsqrt_rn(__dmul_rn(-2, logarithm(__dadd_rn(1, -kerf_unit(bits)))));
  return __dmul_rn(radius, sine(__dmul_rn(3.141592653589793, __dadd_rn(kerf_unit(kerf_random(bits, 0)), -0.5))));
}

extern "C" __global__ void kerf_fill(void* data, long long n, Type t, int distribution, u64 a, u64 b, u64 seed) {
  KERF_FOR_EACH(i, n) {
    u64 bits = kerf_random(seed, i);
    if (distribution == INTEGERS) {
      bits = a + (b ? __umul64hi(bits, b) : bits);
      if (t.klass == FLOAT) bits = encode((double)(long long)bits, t);
    } else {
      const double x = distribution == UNIFORM ? kerf_unit(bits) : normal(bits);
      bits = encode(__fma_rn(x, __longlong_as_double(b), __longlong_as_double(a)), t);
    }
    store(data, i, t.size, bits);
  }
}
