// The overloads of <cmath> that NVRTC lacks: an integer argument, or a mix of types, makes the call a double's.
// Without them fmax(x, 0) would be in float, and sqrt(n) ambiguous.
#ifndef KERF_MATH_PROMOTION_H
#define KERF_MATH_PROMOTION_H
template <class T> struct kerf_number {};
template <> struct kerf_number<float> { typedef float type; };
template <> struct kerf_number<double> { typedef double type; };
#define KERF_INTEGER(T) template <> struct kerf_number<T> { typedef double type, of_integer; };
KERF_INTEGER(bool) KERF_INTEGER(char) KERF_INTEGER(signed char) KERF_INTEGER(unsigned char) KERF_INTEGER(short) KERF_INTEGER(unsigned short)
KERF_INTEGER(int) KERF_INTEGER(unsigned) KERF_INTEGER(long) KERF_INTEGER(unsigned long) KERF_INTEGER(long long) KERF_INTEGER(unsigned long long)
template <class A, class B, class C = float>
using kerf_promoted = decltype(typename kerf_number<A>::type() + typename kerf_number<B>::type() + typename kerf_number<C>::type());

#define KERF_UNARY(f) template <class A, class T = typename kerf_number<A>::of_integer> auto f(A a) -> decltype(f(T())) { return f(T(a)); }
KERF_UNARY(acos) KERF_UNARY(acosh) KERF_UNARY(asin) KERF_UNARY(asinh) KERF_UNARY(atan) KERF_UNARY(atanh) KERF_UNARY(cbrt) KERF_UNARY(ceil)
KERF_UNARY(cos) KERF_UNARY(cosh) KERF_UNARY(erf) KERF_UNARY(erfc) KERF_UNARY(exp) KERF_UNARY(exp2) KERF_UNARY(expm1) KERF_UNARY(fabs)
KERF_UNARY(floor) KERF_UNARY(ilogb) KERF_UNARY(lgamma) KERF_UNARY(llrint) KERF_UNARY(llround) KERF_UNARY(log) KERF_UNARY(log10) KERF_UNARY(log1p)
KERF_UNARY(log2) KERF_UNARY(logb) KERF_UNARY(lrint) KERF_UNARY(lround) KERF_UNARY(nearbyint) KERF_UNARY(rint) KERF_UNARY(round) KERF_UNARY(sin)
KERF_UNARY(sinh) KERF_UNARY(sqrt) KERF_UNARY(tan) KERF_UNARY(tanh) KERF_UNARY(tgamma) KERF_UNARY(trunc)

#define KERF_BINARY(f) template <class A, class B, class T = kerf_promoted<A, B>> T f(A a, B b) { return f(T(a), T(b)); }
KERF_BINARY(atan2) KERF_BINARY(copysign) KERF_BINARY(fdim) KERF_BINARY(fmax) KERF_BINARY(fmin) KERF_BINARY(fmod) KERF_BINARY(hypot)
KERF_BINARY(nextafter) KERF_BINARY(remainder)
template <class A, class B, class C, class T = kerf_promoted<A, B, C>> T fma(A a, B b, C c) { return fma(T(a), T(b), T(c)); }
#undef KERF_INTEGER
#undef KERF_UNARY
#undef KERF_BINARY
#endif
