// A tensor whose rank is known only at run time. The members have PyTorch's names and order.
#ifndef KERF_TORCH_TENSOR_INFO_H
#define KERF_TORCH_TENSOR_INFO_H
namespace at { namespace cuda { namespace detail {
template <class T, class Index> struct TensorInfo {
  T* data;
  Index sizes[25], strides[25];
  int dims;
  bool isContiguous() const { return dims == 1 && strides[0] == 1; }
};

// A Rank of -1 stands for the tensor's own.
template <class T, class Index, int Rank> struct IndexToOffset {
  static Index get(Index element, const TensorInfo<T, Index>& tensor) {
    Index inner = 0;
    for (int axis = (Rank == -1 ? tensor.dims : Rank) - 1; axis > 0; element /= tensor.sizes[axis--]) {
      inner += element % tensor.sizes[axis] * tensor.strides[axis];
    }
    return inner + element * tensor.strides[0];
  }
};
}}}
#endif
