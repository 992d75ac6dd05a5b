// One thread for each element, summed in double.
#include <cuda_fp16.h>

__global__ void product(float* c, const __half* a, const __half* b, int n, int k) {
  const size_t row = blockIdx.y, col = blockIdx.x * blockDim.x + threadIdx.x;
  if (col >= n) return;
  double sum = 0;
  for (size_t i = 0; i < k; i++) sum += __half2float(a[row * k + i]) * __half2float(b[i * n + col]);
  c[row * n + col] = sum;
}
