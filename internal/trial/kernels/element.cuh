// Elements whose type is known only at run time, so that one small program serves every spec.
typedef kerf_u64 u64;

enum Class { FLOAT, SIGNED, UNSIGNED };
struct Type { int klass, size, mantissa; };

__device__ inline u64 load(const void* data, long long i, int size) {
  if (size == 4) return ((const unsigned*)data)[i];
  if (size == 2) return ((const unsigned short*)data)[i];
  if (size == 8) return ((const u64*)data)[i];
  return ((const unsigned char*)data)[i];
}

__device__ inline void store(void* data, long long i, int size, u64 bits) {
  if (size == 4) ((unsigned*)data)[i] = bits;
  else if (size == 2) ((unsigned short*)data)[i] = bits;
  else if (size == 8) ((u64*)data)[i] = bits;
  else ((unsigned char*)data)[i] = bits;
}

__device__ inline u64 all_bits(int size) { return ~0ull >> (64 - 8 * size); }
__device__ inline u64 sign_bit(int size) { return 1ull << (8 * size - 1); }
__device__ inline double power_of_two(int e) { return __longlong_as_double((long long)(e + 1023) << 52); }
__device__ inline int bias(Type t) { return (1 << (8 * t.size - 2 - t.mantissa)) - 1; }

// e4m3 has no infinity, and uses all but one value of its last exponent for numbers.
__device__ inline u64 largest_finite(Type t) {
  return t.size == 1 && t.mantissa == 3 ? 0x7E : sign_bit(t.size) - (1ull << t.mantissa) - 1;
}

// Orders the elements of any type by their absolute value.
__device__ inline u64 magnitude(u64 bits, Type t) {
  if (t.klass == FLOAT) return bits & ~sign_bit(t.size);
  return t.klass == SIGNED && (bits & sign_bit(t.size)) ? (0 - bits) & all_bits(t.size) : bits;
}

__device__ inline bool is_finite(u64 bits, Type t) { return t.klass != FLOAT || magnitude(bits, t) <= largest_finite(t); }

__device__ inline bool is_nan(u64 bits, Type t) {
  return !is_finite(bits, t) && (bits & ((1ull << t.mantissa) - 1)) != 0;
}

// Takes a finite float.
__device__ inline double decode(u64 bits, Type t) {
  if (t.size == 4) return __uint_as_float(bits);
  if (t.size == 8) return __longlong_as_double(bits);
  const int size = magnitude(bits, t), exponent = max(size >> t.mantissa, 1);
  const double x = (size - ((exponent - 1) << t.mantissa)) * power_of_two(exponent - bias(t) - t.mantissa);
  return bits & sign_bit(t.size) ? -x : x;
}

// Rounds to the nearest finite float.
__device__ inline u64 encode(double x, Type t) {
  if (t.size == 4) return __float_as_uint(__double2float_rn(x));
  if (t.size == 8) return __double_as_longlong(x);
  const int exponent = max(((__double2hiint(x) >> 20) & 0x7FF) - 1023, 1 - bias(t));
  const u64 steps = __double2ll_rn(__dmul_rn(fabs(x), power_of_two(t.mantissa - exponent)));
  return min(((u64)(exponent + bias(t) - 1) << t.mantissa) + steps, largest_finite(t)) | (x < 0 ? sign_bit(t.size) : 0);
}

__device__ inline double absolute(u64 bits, Type t) {
  return t.klass == FLOAT ? fabs(decode(bits, t)) : (double)magnitude(bits, t);
}

// Integers are subtracted exactly, since a double cannot tell 2^60 from 2^60 + 1.
__device__ inline double distance(u64 a, u64 b, Type t) {
  if (t.klass == FLOAT) return fabs(decode(a, t) - decode(b, t));
  if (t.klass == SIGNED) a ^= sign_bit(t.size), b ^= sign_bit(t.size);
  return (double)(a > b ? a - b : b - a);
}

// What a mask says of an element.
enum Duty { IGNORED, CHECKED, LEFT_ALONE };
