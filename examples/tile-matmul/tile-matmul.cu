// c = a * b in CUDA Tile C++: FP16 in, FP32 out, all row-major, with sizes that are multiples of 16.
// A block works on whole tiles. The compiler picks its threads, and pipelines the loads.
#include <cuda_fp16.h>
#include <cuda_tile.h>

namespace ct = cuda::tiles;

// Blocks that should fit on an SM at once. With two, one multiplies while the other stores.
#ifndef OCCUPANCY
#define OCCUPANCY 1
#endif
// SMs that share a block's tile, and the loads that they have in common.
#ifndef CLUSTER
#define CLUSTER 1
#endif

// A matrix as a grid of tiles. The promises let the compiler move them with TMA.
template <int ROWS, int COLS, class T> __tile__ auto in_tiles(T* matrix, int rows, int cols) {
  const ct::extents size{ct::assume_divisible<16>(rows), ct::assume_divisible<16>(cols)};
  return ct::partition_view{ct::tensor_span{ct::assume_aligned<16>(matrix), size}, ct::shape<ROWS, COLS>{}};
}

[[cutile::hint(0, occupancy = OCCUPANCY, num_cta_in_cga = CLUSTER)]]
__tile_global__ void matmul(float* __restrict__ c, const __half* __restrict__ a, const __half* __restrict__ b, int m, int n, int k) {
  const auto left = in_tiles<TILE_BLOCK_M, TILE_BLOCK_K>(a, m, k);
  const auto right = in_tiles<TILE_BLOCK_K, TILE_BLOCK_N>(b, k, n);
  const auto product = in_tiles<TILE_BLOCK_M, TILE_BLOCK_N>(c, m, n);
  const int row = ct::bid().x, col = ct::bid().y, steps = (k + TILE_BLOCK_K - 1) / TILE_BLOCK_K;

  auto sum = ct::zeros<decltype(product)::view_tile_type>();
  for (int step : ct::irange(0, steps)) {
    // A hint goes on a statement, and not on a declaration. The masks pad the edges with zeros.
    decltype(left)::view_tile_type x;
    decltype(right)::view_tile_type y;
    [[cutile::hint(0, latency = LOAD_LATENCY)]] x = left.load_masked(row, step);
    [[cutile::hint(0, latency = LOAD_LATENCY)]] y = right.load_masked(step, col);
    sum = ct::mma(x, y, sum);
  }
  [[cutile::hint(0, latency = STORE_LATENCY)]] product.store_masked(sum, row, col);
}
