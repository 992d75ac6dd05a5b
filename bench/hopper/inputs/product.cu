// c[col][row] is the product of a[row] and b[col], which have k elements. A block is 16 by 16 threads.
#include <cuda_bf16.h>

__global__ void product(__nv_bfloat16* c, const __nv_bfloat16* a, const __nv_bfloat16* b, int n, int k) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y, row = blockIdx.x * 16, col = blockIdx.y * 16;
  float sum = 0;
  for (int start = 0; start < k; start += 16) {
    left[x][y] = a[(row + y) * k + start + x];
    right[y][x] = b[(col + y) * k + start + x];
    __syncthreads();
    for (int step = 0; step < 16; step++) sum += left[step][x] * right[y][step];
    __syncthreads();
  }
  c[(col + y) * n + row + x] = sum;
}
