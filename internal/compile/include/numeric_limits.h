// std::numeric_limits as the host's C++ library has it. libcu++'s also knows __half, and is slow to compile.
#ifndef KERF_NUMERIC_LIMITS_H
#define KERF_NUMERIC_LIMITS_H
#include <kerf/float.h>
namespace std {
template <class T> struct numeric_limits;  // any other type is left to nvcc
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};

template <class T, bool Signed = (T(-1) < T(1))> struct kerf_integer_limits {
  static constexpr bool is_specialized = true, is_signed = Signed, is_integer = true, is_exact = true;
  static constexpr bool has_infinity = false, has_quiet_NaN = false;
  static constexpr int digits = 8 * sizeof(T) - Signed, radix = 2;
  static constexpr T max() { return T(~0ULL >> (64 - digits)); }
  static constexpr T min() { return Signed ? T(~max()) : T(); }
  static constexpr T lowest() { return min(); }
  static constexpr T epsilon() { return T(); }
  static constexpr T infinity() { return T(); }
  static constexpr T quiet_NaN() { return T(); }
};
template <> struct numeric_limits<char> : kerf_integer_limits<char> {};
template <> struct numeric_limits<signed char> : kerf_integer_limits<signed char> {};
template <> struct numeric_limits<unsigned char> : kerf_integer_limits<unsigned char> {};
template <> struct numeric_limits<short> : kerf_integer_limits<short> {};
template <> struct numeric_limits<unsigned short> : kerf_integer_limits<unsigned short> {};
template <> struct numeric_limits<int> : kerf_integer_limits<int> {};
template <> struct numeric_limits<unsigned> : kerf_integer_limits<unsigned> {};
template <> struct numeric_limits<long> : kerf_integer_limits<long> {};
template <> struct numeric_limits<unsigned long> : kerf_integer_limits<unsigned long> {};
template <> struct numeric_limits<long long> : kerf_integer_limits<long long> {};
template <> struct numeric_limits<unsigned long long> : kerf_integer_limits<unsigned long long> {};

template <int Digits> struct kerf_float_limits {
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  static constexpr bool has_infinity = true, has_quiet_NaN = true;
  static constexpr int digits = Digits, radix = 2;
};
template <> struct numeric_limits<float> : kerf_float_limits<FLT_MANT_DIG> {
  static constexpr float max() { return FLT_MAX; }
  static constexpr float min() { return FLT_MIN; }
  static constexpr float lowest() { return -FLT_MAX; }
  static constexpr float epsilon() { return FLT_EPSILON; }
  static constexpr float denorm_min() { return FLT_TRUE_MIN; }
  static constexpr float infinity() { return __builtin_bit_cast(float, 0x7F800000); }
  static constexpr float quiet_NaN() { return __builtin_bit_cast(float, 0x7FC00000); }
};
template <> struct numeric_limits<double> : kerf_float_limits<DBL_MANT_DIG> {
  static constexpr double max() { return DBL_MAX; }
  static constexpr double min() { return DBL_MIN; }
  static constexpr double lowest() { return -DBL_MAX; }
  static constexpr double epsilon() { return DBL_EPSILON; }
  static constexpr double denorm_min() { return DBL_TRUE_MIN; }
  static constexpr double infinity() { return __builtin_bit_cast(double, 0x7FF0000000000000LL); }
  static constexpr double quiet_NaN() { return __builtin_bit_cast(double, 0x7FF8000000000000LL); }
};
}
#endif
