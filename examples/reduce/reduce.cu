// A sum in two passes of one kernel: each block leaves a partial sum, and one block adds those.
#include <cub/block/block_reduce.cuh>

template <int BLOCK> __global__ void sum(float* sums, const float* x, long long n) {
  using Reduce = cub::BlockReduce<float, BLOCK>;
  __shared__ typename Reduce::TempStorage scratch;
  float mine = 0;
  for (long long i = (long long)blockIdx.x * BLOCK + threadIdx.x; i < n; i += (long long)gridDim.x * BLOCK) mine += x[i];
  const float all = Reduce(scratch).Sum(mine);
  if (threadIdx.x == 0) sums[blockIdx.x] = all;
}
