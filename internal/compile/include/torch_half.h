// PyTorch's 16-bit floats. Each operation is done in float, and its result rounded.
#ifndef KERF_TORCH_HALF_H
#define KERF_TORCH_HALF_H
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <kerf/numeric_limits.h>
#include <kerf/torch_basics.h>

namespace c10 {
struct alignas(2) Half {
  struct from_bits_t {};
  static constexpr from_bits_t from_bits() { return {}; }
  Half() = default;
  constexpr Half(unsigned short bits, from_bits_t) : x(bits) {}
  Half(float value) : x(__half_as_ushort(__float2half(value))) {}
  Half(const __half& value) : x(__half_as_ushort(value)) {}
  operator float() const { return __half2float(__ushort_as_half(x)); }
  operator __half() const { return __ushort_as_half(x); }
  unsigned short x;
};

struct alignas(2) BFloat16 {
  struct from_bits_t {};
  static constexpr from_bits_t from_bits() { return {}; }
  BFloat16() = default;
  constexpr BFloat16(unsigned short bits, from_bits_t) : x(bits) {}
  BFloat16(float value) : x(__bfloat16_as_ushort(__float2bfloat16(value))) {}
  BFloat16(const __nv_bfloat16& value) : x(__bfloat16_as_ushort(value)) {}
  operator float() const { return __bfloat162float(__ushort_as_bfloat16(x)); }
  explicit operator __nv_bfloat16() const { return __ushort_as_bfloat16(x); }
  unsigned short x;
};

// With a float or a double, the result has that type. An integer is first rounded to 16 bits.
#define KERF_WITH_FLOAT(T, op, F)                                \
  inline F operator op(T a, F b) { return F(float(a)) op b; }    \
  inline F operator op(F a, T b) { return a op F(float(b)); }
#define KERF_WITH_INTEGER(T, op, I)                              \
  inline T operator op(T a, I b) { return a op T(float(b)); }    \
  inline T operator op(I a, T b) { return T(float(a)) op b; }
#define KERF_OPERATOR(T, op)                                                            \
  inline T operator op(const T& a, const T& b) { return float(a) op float(b); }         \
  inline T& operator op##=(T& a, const T& b) { return a = a op b; }                     \
  inline float& operator op##=(float& a, const T& b) { return a op##= float(b); }       \
  KERF_WITH_FLOAT(T, op, float) KERF_WITH_FLOAT(T, op, double) KERF_WITH_INTEGER(T, op, int) KERF_WITH_INTEGER(T, op, int64_t)
#define KERF_ARITHMETIC(T) KERF_OPERATOR(T, +) KERF_OPERATOR(T, -) KERF_OPERATOR(T, *) KERF_OPERATOR(T, /)
KERF_ARITHMETIC(Half)
KERF_ARITHMETIC(BFloat16)
#undef KERF_ARITHMETIC
#undef KERF_OPERATOR
#undef KERF_WITH_INTEGER
#undef KERF_WITH_FLOAT

inline Half operator-(const Half& a) { return __hneg(__ushort_as_half(a.x)); }
inline BFloat16 operator-(const BFloat16& a) { return -float(a); }
inline Half __ldg(const Half* p) { return Half(::__ldg(&p->x), Half::from_bits()); }
inline BFloat16 __ldg(const BFloat16* p) { return BFloat16(::__ldg(&p->x), BFloat16::from_bits()); }
}

namespace std {
// Fraction is the number of bits after the point.
template <class T, int Fraction> struct kerf_half_limits : kerf_float_limits<Fraction + 1> {
  static constexpr T of(int bits) { return T((unsigned short)bits, T::from_bits()); }
  static constexpr T infinity() { return of(0x7FFF >> Fraction << Fraction); }
  static constexpr T max() { return of(infinity().x - 1); }
  static constexpr T min() { return of(1 << Fraction); }
  static constexpr T lowest() { return of(0x8000 | max().x); }
  static constexpr T epsilon() { return of(((0x3FFF >> Fraction) - Fraction) << Fraction); }
  static constexpr T quiet_NaN() { return of(infinity().x | 1 << (Fraction - 1)); }
};
template <> struct numeric_limits<c10::Half> : kerf_half_limits<c10::Half, 10> {};
template <> struct numeric_limits<c10::BFloat16> : kerf_half_limits<c10::BFloat16, 7> {};
}
#endif
