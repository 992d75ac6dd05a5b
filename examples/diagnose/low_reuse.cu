// Finds the dot product of each column of a with each column of b. A column has 64 elements, and a block 32 by 8 threads.

__global__ void sick(float* y, const float* a, const float* b, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < 64; k++) sum += a[k * n + row] * b[k * n + col];  // low_reuse
  y[row * n + col] = sum;
}

// Each thread makes 4 by 4 products, so each value that it loads serves four of them.
__global__ void cured(float4* y, const float4* a, const float4* b, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y, width = n / 4;
  float4 sums[4] = {};
  for (int k = 0; k < 64; k++) {
    const float4 u = a[k * width + row], v = b[k * width + col];
    const float held[] = {u.x, u.y, u.z, u.w};
    for (int i = 0; i < 4; i++) sums[i] = {sums[i].x + held[i] * v.x, sums[i].y + held[i] * v.y, sums[i].z + held[i] * v.z, sums[i].w + held[i] * v.w};
  }
  for (int i = 0; i < 4; i++) y[(4 * row + i) * width + col] = sums[i];
}
