// For each column, adds up the first few powers of its elements.

__device__ void add_powers(float* moments, const float* x, int rows, int cols, int orders) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  float sums[32] = {};
  for (int row = 0; row < rows; row++) {
    const float v = x[row * cols + col];
    float power = 1;
    for (int k = 0; k < orders; k++) sums[k] += power *= v;  // local_memory
  }
  for (int k = 0; k < orders; k++) moments[k * cols + col] = sums[k];
}

__global__ void sick(float* moments, const float* x, int rows, int cols, int orders) { add_powers(moments, x, rows, cols, orders); }

// With a constant count the loop unrolls, and each sum gets a register.
__global__ void cured(float* moments, const float* x, int rows, int cols, int) { add_powers(moments, x, rows, cols, 8); }
