// What the code of each, expect and where may lean on.

// An element of a 16- or 8-bit float buffer. It is its CUDA type, but arithmetic
// on it is done in float, where that type's own would be ambiguous or would round.
template <class T> struct kerf_narrow : T {
  __device__ operator float() const { return float(static_cast<const T&>(*this)); }
  __device__ float operator-() const { return -float(*this); }
};
#define KERF_OPERATOR(op) \
  template <class T, class U> __device__ auto operator op(kerf_narrow<T> a, U b) -> decltype(0.f op b) { return float(a) op b; } \
  template <class T, class U> __device__ auto operator op(U a, kerf_narrow<T> b) -> decltype(a op 0.f) { return a op float(b); } \
  template <class T, class U> __device__ auto operator op(kerf_narrow<T> a, kerf_narrow<U> b) { return float(a) op float(b); }
#define KERF_ARITHMETIC(op) KERF_OPERATOR(op) \
  template <class T, class U> __device__ auto operator op##=(U& a, kerf_narrow<T> b) -> decltype(a op##= 0.f) { return a op##= float(b); }
KERF_ARITHMETIC(+) KERF_ARITHMETIC(-) KERF_ARITHMETIC(*) KERF_ARITHMETIC(/)
KERF_OPERATOR(<) KERF_OPERATOR(>) KERF_OPERATOR(<=) KERF_OPERATOR(>=) KERF_OPERATOR(==) KERF_OPERATOR(!=)
#define KERF_EXTREME(f) \
  template <class T, class U> __device__ float f(kerf_narrow<T> a, kerf_narrow<U> b) { return f(float(a), float(b)); } \
  __device__ inline long long f(long long a, int b) { return f(a, (long long)b); } \
  __device__ inline long long f(int a, long long b) { return f((long long)a, b); }
KERF_EXTREME(min) KERF_EXTREME(max)

// Takes whichever type the code returns.
template <class T, bool Narrow> struct kerf_value {
  T value;
  template <class U> __device__ kerf_value(U u) : value(convert(u)) {}
  template <class U> __device__ kerf_value(kerf_narrow<U> u) : value(convert(float(u))) {}
  template <class U> static __device__ T convert(U u) {
    if constexpr (Narrow) return T((double)u);
    else return (T)u;
  }
};
