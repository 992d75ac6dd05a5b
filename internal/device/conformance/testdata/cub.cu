// CUB's warp and block algorithms.
#include <cuda/std/type_traits>
namespace std {
using cuda::std::is_pointer; // CUDA 12's CUB expects the host's
}

#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

struct Less {
  __device__ bool operator()(unsigned a, unsigned b) const { return a < b; }
};

struct Larger {
  __device__ double operator()(double a, double b) const { return a > b ? a : b; }
};

template <int lanes>
__device__ unsigned inWarps(unsigned x) {
  __shared__ typename cub::WarpReduce<unsigned, lanes>::TempStorage reduce[64];
  __shared__ typename cub::WarpScan<unsigned, lanes>::TempStorage scan[64];
  int group = 32 % lanes ? T / 32 : T / lanes, rank = 32 % lanes ? T % 32 : T % lanes;
  if (rank >= lanes) return 0;
  unsigned sum = cub::WarpReduce<unsigned, lanes>(reduce[group]).Sum(x), before;
  cub::WarpScan<unsigned, lanes>(scan[group]).ExclusiveSum(x, before);
  return rank == 0 ? sum : before;
}

KERNEL(warpAlgorithms, 2, 64) {
  out[I] = inWarps<32>(in[I]) + 3 * inWarps<8>(in[I]);
  out[I + 128] = inWarps<7>(in[I]);
}

template <cub::BlockReduceAlgorithm algorithm>
__device__ void reduceBlock(unsigned* out, unsigned x) {
  using Reduce = cub::BlockReduce<double, 160, algorithm>;
  __shared__ typename Reduce::TempStorage storage;
  double sum = Reduce(storage).Sum(x % 1000);
  __syncthreads();
  double largest = Reduce(storage).Reduce(x, Larger(), 101);
  if (T == 0) *out = (unsigned)sum + (unsigned)largest;
}

KERNEL(blockReduce, 2, 160) {
  reduceBlock<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(out + I, in[I]);
  reduceBlock<cub::BLOCK_REDUCE_RAKING>(out + I + 1, in[I]);
  reduceBlock<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(out + I + 2, in[I]);
}

template <cub::BlockScanAlgorithm algorithm>
__device__ unsigned scanBlock(unsigned x) {
  using Scan = cub::BlockScan<unsigned, 100, algorithm>;
  __shared__ typename Scan::TempStorage storage;
  unsigned total;
  Scan(storage).ExclusiveSum(x, x, total);
  return x ^ total;
}

KERNEL(blockScan, 2, 100) {
  out[I] = scanBlock<cub::BLOCK_SCAN_RAKING>(in[I]) + 3 * scanBlock<cub::BLOCK_SCAN_RAKING_MEMOIZE>(in[I]);
}

KERNEL(radixSort, 2, 128) {
  using Load = cub::BlockLoad<unsigned, 128, 4, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<unsigned, 128, 4, short>;
  using Store = cub::BlockStore<unsigned, 128, 4, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
    Store::TempStorage store;
  } storage;
  unsigned keys[4];
  short values[4] = {(short)T, 1, 2, 3};
  Load(storage.load).Load(in + 512 * blockIdx.x, keys, 500, ~0u);
  __syncthreads();
  Sort(storage.sort).Sort(keys, values);
  __syncthreads();
  Store(storage.store).Store(out + 512 * blockIdx.x, keys, 500);
  out[1024 + I] = values[0] + values[3];
}

KERNEL(mergeSorts, 2, 64) {
  using Block = cub::BlockMergeSort<unsigned, 64, 3>;
  using Warp = cub::WarpMergeSort<unsigned, 3, 16>;
  __shared__ Block::TempStorage block;
  __shared__ Warp::TempStorage warps[4];
  unsigned keys[3] = {in[I], in[I + 200], in[I + 400]};
  Warp(warps[T / 16]).Sort(keys, Less());
  out[I] = keys[1];
  Block(block).Sort(keys, Less());
  out[I + 128] = keys[0] - keys[2];
}

template <cub::BlockHistogramAlgorithm algorithm>
__device__ unsigned countBlock(unsigned x) {
  using Histogram = cub::BlockHistogram<unsigned char, 64, 2, 64, algorithm>;
  __shared__ typename Histogram::TempStorage storage;
  __shared__ unsigned counts[64];
  unsigned char samples[2] = {(unsigned char)(x % 64), (unsigned char)(x >> 26)};
  Histogram(storage).Histogram(samples, counts);
  __syncthreads();
  return counts[T];
}

KERNEL(blockHistogram, 2, 64) { out[I] = countBlock<cub::BLOCK_HISTO_SORT>(in[I]) + 256 * countBlock<cub::BLOCK_HISTO_ATOMIC>(in[I]); }
