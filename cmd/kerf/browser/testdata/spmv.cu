// y += A x for a sparse A in CSR form, with a group of LANES threads on each row.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

template <int LANES>
__global__ void spmv(float* y, const int* starts, const int* columns, const float* values, const float* x, int rows) {
  const auto group = cg::tiled_partition<LANES>(cg::this_thread_block());
  for (int row = (blockIdx.x * blockDim.x + threadIdx.x) / LANES; row < rows; row += gridDim.x * blockDim.x / LANES) {
    float sum = 0;
    for (int at = starts[row] + group.thread_rank(); at < starts[row + 1]; at += LANES) sum += values[at] * x[columns[at]];
    sum = cg::reduce(group, sum, cg::plus<float>());
    if (group.thread_rank() == 0) y[row] += sum;
  }
}
