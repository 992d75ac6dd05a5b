// kerf learns a type from the mangled name of kerf_mark<type>.
template <class> __device__ char kerf_mark;
template <class...> struct kerf_list;
template <class Declared, class Underlying, unsigned long Size, unsigned long Offset> struct kerf_slot;

template <class T, bool = __is_enum(T)> struct kerf_underlying { typedef T type; };
template <class T> struct kerf_underlying<T, true> { typedef __underlying_type(T) type; };
template <class T, unsigned long Offset = 0> struct kerf_describe {
  typedef kerf_slot<T, typename kerf_underlying<T>::type, sizeof(T), Offset> type;
};
template <class T, unsigned long Offset> struct kerf_describe<T&, Offset> : kerf_describe<T, Offset> {};

template <class> struct kerf_params;
template <class... P> struct kerf_params<void(P...)> { typedef kerf_list<typename kerf_describe<P>::type...> type; };
#if __cplusplus >= 201703L
template <class... P> struct kerf_params<void(P...) noexcept> : kerf_params<void(P...)> {};
#endif

template <int, class> struct kerf_param;
template <class First, class... P> struct kerf_param<0, void(First, P...)> { typedef First type; };
template <int I, class First, class... P> struct kerf_param<I, void(First, P...)> : kerf_param<I - 1, void(P...)> {};
