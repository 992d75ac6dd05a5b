// Convolves a square image with a 9 by 9 filter. The input's rows are 32 longer than the output's. A block is 32 by 8 threads.

__constant__ float filter[9][9];

__global__ void sick(float* y, const float* x, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int down = 0; down < 9; down++) {
    for (int right = 0; right < 9; right++) sum += filter[down][right] * x[(row + down) * (n + 32) + col + right];  // low_reuse
  }
  y[row * n + col] = sum;
}

// Each thread makes 4 by 4 pixels, and holds a row of their input in registers.
__global__ void cured(float4* y, const float4* x, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, top = (blockIdx.y * 8 + threadIdx.y) * 4, width = n / 4;
  float sums[4][4] = {};
#pragma unroll
  for (int line = 0; line < 12; line++) {
    const float4* in = x + (top + line) * (width + 8) + col;
    const float4 a = in[0], b = in[1], c = in[2];
    const float held[] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w};
#pragma unroll
    for (int row = 0; row < 4; row++) {
      if (line < row || line - row > 8) continue;
#pragma unroll
      for (int k = 0; k < 36; k++) sums[row][k % 4] += filter[line - row][k / 4] * held[k % 4 + k / 4];
    }
  }
  for (int row = 0; row < 4; row++) y[(top + row) * width + col] = make_float4(sums[row][0], sums[row][1], sums[row][2], sums[row][3]);
}
