// What kernels take from PyTorch, apart from its 16-bit types.
#ifndef KERF_TORCH_BASICS_H
#define KERF_TORCH_BASICS_H
#include <kerf/stdint.h>

namespace c10 {
struct Half;
struct BFloat16;
}
namespace at {
using namespace c10;
namespace native {}
namespace cuda { namespace detail { constexpr int CUDA_NUM_THREADS = 1024; } }

template <class T> T ceil_div(T count, T step) { return (count + step - 1) / step; }
template <class T> T round_up(T count, T step) { return ceil_div(count, step) * step; }

template <class T> struct DefaultPtrTraits { typedef T* PtrType; };
template <class T> struct RestrictPtrTraits { typedef T* __restrict__ PtrType; };

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t> struct TensorAccessor;

// kerf_index gives an element of one dimension, or else an accessor to the rest.
template <class T, size_t N, template <class> class Traits, class Index> struct kerf_index {
  typedef TensorAccessor<T, N - 1, Traits, Index> type;
  typedef const type const_type;
  static type at(T* data, const Index* sizes, const Index* strides, Index i) {
    return type(data + strides[0] * i, sizes + 1, strides + 1);
  }
};
template <class T, template <class> class Traits, class Index> struct kerf_index<T, 1, Traits, Index> {
  typedef T& type;
  typedef const T& const_type;
  static type at(T* data, const Index*, const Index* strides, Index i) { return data[strides[0] * i]; }
};

// The members have PyTorch's names and order. They are public, so that a spec can set them.
// They are in a base class, as in PyTorch, where that hides their __restrict__ from the compiler.
template <class Pointer, class Extents> struct kerf_accessor_fields {
  Pointer data_;
  Extents sizes_, strides_;
};

template <class T, size_t N, template <class> class Traits, class Index, class Extents>
struct kerf_accessor : kerf_accessor_fields<typename Traits<T>::PtrType, Extents> {
  typedef typename Traits<T>::PtrType PtrType;
  typedef kerf_index<T, N, Traits, Index> Step;
  Index size(Index dimension) const { return this->sizes_[dimension]; }
  Index stride(Index dimension) const { return this->strides_[dimension]; }
  T* data() const { return this->data_; }
  typename Step::type operator[](Index i) { return Step::at(this->data_, this->sizes_, this->strides_, i); }
  typename Step::const_type operator[](Index i) const { return Step::at(this->data_, this->sizes_, this->strides_, i); }
};

template <class T, size_t N, template <class> class Traits, class Index> struct TensorAccessor : kerf_accessor<T, N, Traits, Index, const Index*> {
  TensorAccessor(typename Traits<T>::PtrType data, const Index* sizes, const Index* strides) {
    this->data_ = data, this->sizes_ = sizes, this->strides_ = strides;
  }
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
struct GenericPackedTensorAccessor : kerf_accessor<T, N, Traits, Index, Index[N]> {};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits, class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;

// Only the cases that a kernel has are here. The others are left to nvcc.
template <class T, bool OnDevice> struct AccumulateType;
template <> struct AccumulateType<Half, true> { typedef float type; };
template <> struct AccumulateType<BFloat16, true> { typedef float type; };
template <> struct AccumulateType<float, true> { typedef float type; };
template <> struct AccumulateType<double, true> { typedef double type; };
template <> struct AccumulateType<int32_t, true> { typedef int64_t type; };
template <> struct AccumulateType<int64_t, true> { typedef int64_t type; };
template <class T, bool OnDevice> using acc_type = typename AccumulateType<T, OnDevice>::type;

template <class T> struct OpMathType : AccumulateType<T, true> {};
template <> struct OpMathType<int32_t> { typedef int32_t type; };
template <class T> using opmath_type = typename OpMathType<T>::type;
}
namespace torch { using namespace at; }
#endif
