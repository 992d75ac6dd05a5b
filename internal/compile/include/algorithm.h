// The part of <algorithm> that nvcc allows in device code.
#ifndef KERF_ALGORITHM_H
#define KERF_ALGORITHM_H
namespace std {
template <class T> __device__ constexpr const T& min(const T& a, const T& b) { return b < a ? b : a; }
template <class T> __device__ constexpr const T& max(const T& a, const T& b) { return a < b ? b : a; }
template <class T> __device__ constexpr T min(initializer_list<T> list) {
  T least = *list.begin();
  for (const T& x : list) least = std::min(least, x);
  return least;
}
template <class T> __device__ constexpr T max(initializer_list<T> list) {
  T most = *list.begin();
  for (const T& x : list) most = std::max(most, x);
  return most;
}
template <class T> __device__ constexpr const T& clamp(const T& x, const T& low, const T& high) {
  return std::min(std::max(x, low), high);
}
}
#endif
