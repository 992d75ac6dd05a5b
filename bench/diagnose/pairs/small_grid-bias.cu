// Finds the gradient of a bias: the sum of each column of the output's gradient.

__global__ void sick(float* sums, const float* x, int rows, int cols) {  // small_grid
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int row = 0; row < rows; row++) sum += x[row * cols + col];
  sums[col] = sum;
}

// The grid's second dimension divides the rows.
__global__ void cured(float* sums, const float* x, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  x += blockIdx.y * rows * cols;
  float sum = 0;
  for (int row = 0; row < rows; row++) sum += x[row * cols + col];
  atomicAdd(&sums[col], sum);
}
