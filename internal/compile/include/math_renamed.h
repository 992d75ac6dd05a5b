// NVRTC's own versions of these differ from nvcc's: its pow(float, int) stays in float, and its tests return int.
// Device code that was written for nvcc calls the ones below instead, through a macro.
#ifndef KERF_MATH_RENAMED_H
#define KERF_MATH_RENAMED_H
#include <kerf/math_promotion.h>
inline float kerf_pow(float a, float b) { return powf(a, b); }
inline double kerf_pow(double a, double b) { return pow(a, b); }
template <class A, class B, class T = kerf_promoted<A, B>> T kerf_pow(A a, B b) { return kerf_pow(T(a), T(b)); }
#define KERF_TEST(f)                                \
  inline bool kerf_##f(float a) { return f(a); }    \
  inline bool kerf_##f(double a) { return f(a); }   \
  template <class A, class T = typename kerf_number<A>::of_integer> bool kerf_##f(A a) { return f(T(a)); }
KERF_TEST(isnan) KERF_TEST(isinf) KERF_TEST(isfinite) KERF_TEST(signbit)
#undef KERF_TEST
namespace std { using ::kerf_pow; using ::kerf_isnan; using ::kerf_isinf; using ::kerf_isfinite; using ::kerf_signbit; }
#endif
