// Doubles a square matrix that is stored by rows. A block is 32 by 8 threads.

__global__ void sick(float* y, const float* x, int n) {
  const int row = blockIdx.x * 32 + threadIdx.x, col = blockIdx.y * 8 + threadIdx.y;
  y[row * n + col] = 2 * x[row * n + col];  // uncoalesced
}

// threadIdx.x runs along a row.
__global__ void cured(float* y, const float* x, int n) {
  const int col = blockIdx.x * 32 + threadIdx.x, row = blockIdx.y * 8 + threadIdx.y;
  y[row * n + col] = 2 * x[row * n + col];
}
