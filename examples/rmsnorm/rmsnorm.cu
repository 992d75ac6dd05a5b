// RMSNorm four ways: each row of x is divided by its root mean square, and multiplied by w.

__device__ float scale_of(float squares, int cols) { return rsqrtf(squares / cols + 1e-6f); }

// sum_squares adds up the elements first, first + step, ... of a row.
__device__ float sum_squares(const float* row, int cols, int first, int step) {
  float sum = 0;
  for (int col = first; col < cols; col += step) sum += row[col] * row[col];
  return sum;
}

__device__ float warp_sum(float value) {
  for (int apart = 16; apart > 0; apart /= 2) value += __shfl_xor_sync(~0u, value, apart);
  return value;
}

__global__ void thread_per_row(float* y, const float* x, const float* w, int rows, int cols) {
  const long long row = blockIdx.x * blockDim.x + threadIdx.x, start = row * cols;
  if (row >= rows) return;
  const float scale = scale_of(sum_squares(x + start, cols, 0, 1), cols);
  for (int col = 0; col < cols; col++) y[start + col] = x[start + col] * scale * w[col];
}

__global__ void warp_per_row(float* y, const float* x, const float* w, int rows, int cols) {
  const long long row = blockIdx.x * blockDim.y + threadIdx.y, start = row * cols;
  if (row >= rows) return;
  const float scale = scale_of(warp_sum(sum_squares(x + start, cols, threadIdx.x, 32)), cols);
  for (int col = threadIdx.x; col < cols; col += 32) y[start + col] = x[start + col] * scale * w[col];
}

// block_per_row reads x once, and keeps ITEMS elements in each thread's registers.
template <int ITEMS> __global__ void block_per_row(float* y, const float* x, const float* w, int cols) {
  __shared__ float of_warp[32];
  const long long start = (long long)blockIdx.x * cols;
  float items[ITEMS], sum = 0;
  for (int k = 0; k < ITEMS; k++) {
    const int col = k * blockDim.x + threadIdx.x;
    items[k] = col < cols ? x[start + col] : 0;
    sum += items[k] * items[k];
  }
  const int lane = threadIdx.x % 32;
  sum = warp_sum(sum);
  if (lane == 0) of_warp[threadIdx.x / 32] = sum;
  __syncthreads();
  const float scale = scale_of(warp_sum(lane < blockDim.x / 32 ? of_warp[lane] : 0), cols);
  for (int k = 0; k < ITEMS; k++) {
    const int col = k * blockDim.x + threadIdx.x;
    if (col < cols) y[start + col] = items[k] * scale * w[col];
  }
}

__global__ void find_scales(float* scales, const float* x, int cols) {
  const float squares = warp_sum(sum_squares(x + (long long)blockIdx.x * cols, cols, threadIdx.x, 32));
  if (threadIdx.x == 0) scales[blockIdx.x] = scale_of(squares, cols);
}

__global__ void apply_scales(float* y, const float* x, const float* w, const float* scales, int rows, int cols) {
  const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < (long long)rows * cols) y[i] = x[i] * scales[i / cols] * w[i % cols];
}
