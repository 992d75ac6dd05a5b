// Finds the dot product of each column of a with each column of b. A column has 64 elements, and a block 32 by 8 threads.

__global__ void sick(float* y, const float* a, const float* b, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < 64; k++) sum += a[k * n + row] * b[k * n + col];  // low_reuse
  y[row * n + col] = sum;
}

// Each thread makes 8 by 8 products, so each value that it loads serves eight of them.
__global__ void cured(float4* y, const float4* a, const float4* b, int n) {
  const int col = blockIdx.x * 64 + threadIdx.x, row = 2 * (blockIdx.y * 8 + threadIdx.y), width = n / 4;
  float4 sums[8][2] = {};
  for (int k = 0; k < 64; k++) {
    const float4 u = a[k * width + row], w = a[k * width + row + 1];
    const float held[] = {u.x, u.y, u.z, u.w, w.x, w.y, w.z, w.w};
    for (int half = 0; half < 2; half++) {
      const float4 v = b[k * width + col + 32 * half];
      for (int i = 0; i < 8; i++) {
        float4& sum = sums[i][half];
        sum.x += held[i] * v.x, sum.y += held[i] * v.y, sum.z += held[i] * v.z, sum.w += held[i] * v.w;
      }
    }
  }
  for (int i = 0; i < 16; i++) y[(4 * row + i / 2) * width + col + 32 * (i % 2)] = sums[i / 2][i % 2];
}
