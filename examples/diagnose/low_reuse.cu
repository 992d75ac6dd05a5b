// Filters each column of an image with 32 taps. The input has 31 more rows than the output. A block is 32 by 8 threads.

__device__ float tap(int k) { return 1.0f / (k + 1); }

__global__ void sick(float* y, const float* x, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
#pragma unroll
  for (int k = 0; k < 32; k++) sum += tap(k) * x[(row + k) * n + col];  // low_reuse
  y[row * n + col] = sum;
}

// Each thread makes 16 rows, and adds each value that it loads to all the sums that need it.
__global__ void cured(float* y, const float* x, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, top = (blockIdx.y * 8 + threadIdx.y) * 16;
  float sums[16] = {};
#pragma unroll
  for (int line = 0; line < 47; line++) {
    const float v = x[(top + line) * n + col];
#pragma unroll
    for (int row = 0; row < 16; row++) {
      if (line >= row && line - row < 32) sums[row] += tap(line - row) * v;
    }
  }
  for (int row = 0; row < 16; row++) y[(top + row) * n + col] = sums[row];
}
