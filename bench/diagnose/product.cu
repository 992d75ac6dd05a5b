// The right answer for fast.cu's kernels: c[col][row] is the product of a[row] and b[col]. A block is 16 by 16 threads.

#include <cuda_bf16.h>

__global__ void product(__nv_bfloat16* c, const __nv_bfloat16* a, const __nv_bfloat16* b, int n) {
  __shared__ float rows[16][17], cols[16][17];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.x * 16, col = blockIdx.y * 16;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    rows[y][x] = a[(row + y) * n + start + x];
    cols[y][x] = b[(col + y) * n + start + x];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += rows[x][k] * cols[y][k];
    __syncthreads();
  }
  c[(col + y) * n + row + x] = sum;
}
