// ldmatrix, stmatrix and wmma; the C++ types of fewer than 32 bits.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

using namespace nvcuda::wmma;

KERNEL(loadAndStoreMatrices, 1, 32) {
  __shared__ uint4 rows[32], stored[32];
  rows[T] = ((const uint4*)in)[T];
  __syncwarp();
  unsigned from = __cvta_generic_to_shared(rows + T * 5 % 32), to = __cvta_generic_to_shared(stored + (T ^ 9)), r[7];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];" : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(from));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];" : "=r"(r[4]), "=r"(r[5]) : "r"(from));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(r[6]) : "l"(rows + T));
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to), "r"(r[6]), "r"(r[0]), "r"(r[4]), "r"(r[3]) : "memory");
  __syncwarp();
  ((uint4*)out)[T] = stored[T];
  for (int i = 0; i < 7; i++) out[128 + 32 * i + T] = r[i];
}

template <class Type>
__device__ Type number(unsigned bits) { return Type((float)((int)bits >> 16) * (Type(0.5f) == Type(0) ? 0x1p-9f : 0x1p-13f)); }

// Each warp multiplies from shared memory, with a padded stride, into global memory.
template <int m, int n, int k, class Factor, class Stored, class Sum, class LayoutA, class LayoutB>
__device__ void multiply(unsigned* out, const unsigned* in, layout_t layout) {
  const int stride = 48;
  __shared__ __align__(32) Stored a[32 * stride], b[32 * stride];
  __shared__ __align__(32) Sum c[32 * stride];
  for (int i = T; i < 32 * stride; i += blockDim.x)
    a[i] = number<Stored>(in[i]), b[i] = number<Stored>(in[i + 2000]), c[i] = number<Sum>(in[i + 4000]);
  __syncthreads();
  fragment<matrix_a, m, n, k, Factor, LayoutA> left;
  fragment<matrix_b, m, n, k, Factor, LayoutB> right;
  fragment<accumulator, m, n, k, Sum> sum;
  load_matrix_sync(left, a, stride);
  load_matrix_sync(right, b, stride);
  load_matrix_sync(sum, c, stride, layout == mem_row_major ? mem_col_major : mem_row_major);
  mma_sync(sum, left, right, sum);
  store_matrix_sync((Sum*)(out + T / 32 * 2048), sum, 32, layout);
  // Kernels rely on where the usual shape keeps its sums, though CUDA does not say.
  for (int i = 0; m == 16 && i < sum.num_elements; i++) ((Sum*)(out + 4096))[8 * T + i] = sum.x[i];
}

KERNEL(halfToFloat, 1, 64) { multiply<16, 16, 16, half, half, float, row_major, col_major>(out, in, mem_row_major); }
KERNEL(halfToHalf, 1, 64) { multiply<16, 16, 16, half, half, half, col_major, row_major>(out, in, mem_col_major); }
KERNEL(tallHalf, 1, 32) { multiply<32, 8, 16, half, half, float, row_major, row_major>(out, in, mem_col_major); }
KERNEL(wideHalf, 1, 32) { multiply<8, 32, 16, half, half, half, col_major, col_major>(out, in, mem_row_major); }
KERNEL(squareBrain, 1, 32) { multiply<16, 16, 16, nv_bfloat16, nv_bfloat16, float, row_major, row_major>(out, in, mem_row_major); }
KERNEL(wideBrain, 1, 32) { multiply<8, 32, 16, nv_bfloat16, nv_bfloat16, float, row_major, col_major>(out, in, mem_row_major); }
KERNEL(tensorFloat, 1, 32) { multiply<16, 16, 8, precision::tf32, float, float, row_major, col_major>(out, in, mem_row_major); }
KERNEL(squareBytes, 1, 32) { multiply<16, 16, 16, signed char, signed char, int, row_major, row_major>(out, in, mem_row_major); }
KERNEL(tallBytes, 1, 32) { multiply<32, 8, 16, signed char, signed char, int, col_major, col_major>(out, in, mem_col_major); }
KERNEL(doubles, 1, 32) { multiply<8, 8, 4, double, double, double, row_major, col_major>(out, in, mem_row_major); }

KERNEL(throughSharedMemory, 1, 64) {
  __shared__ __align__(32) float tiles[2][256];
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, (float)(T / 32 + 1));
  store_matrix_sync(tiles[T / 32], sum, 16, mem_row_major);
  out[T] = tiles[T / 32][in[T] % 256];
}

KERNEL(narrowTypes, 4, 128) {
  float x = number<float>(in[I]), y = number<float>(in[I + 512]);
  half2 h = __floats2half2_rn(x, y);
  nv_bfloat162 b = __floats2bfloat162_rn(x, y);
  unsigned* o = out + 1 + 6 * I;
  *(half2*)o = __hfma2(h, __lowhigh2highlow(h), __hmax2(h, __habs2(h)));
  *(nv_bfloat162*)(o + 1) = __hmul2_rn(b, __hsub2_rn(b, __high2bfloat162(b)));
  o[2] = __nv_fp8x4_e4m3(float4{x, y, x * 128, y / 128}).__x;
  o[3] = __float_as_uint((float)__nv_fp8_e5m2(x) + (float)__nv_fp8_e4m3((double)y));
  o[4] = __half2int_rd(h.x) + __hlt(h.x, h.y) + __hisnan(h.y) + __hge2_mask(h, __lowhigh2highlow(h));
  *(half2*)(o + 5) = h2floor(__shfl_xor_sync(~0u, h, 1));
  atomicAdd((half*)out + T % 2, half(1));
}
