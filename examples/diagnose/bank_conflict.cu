// Transposes a square matrix through tiles in shared memory. A block is 32 by 8 threads.

__global__ void sick(float* y, const float* x, int n) {
  __shared__ float tile[32][32];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, lane = threadIdx.x;
  for (int k = 0; k < 32; k += 8) tile[threadIdx.y + k][lane] = x[(top + threadIdx.y + k) * n + left + lane];
  __syncthreads();
  for (int k = 0; k < 32; k += 8) y[(left + threadIdx.y + k) * n + top + lane] = tile[lane][threadIdx.y + k];  // bank_conflict
}

// With rows of 33, a column lies across all the banks.
__global__ void cured(float* y, const float* x, int n) {
  __shared__ float tile[32][33];
  const int left = blockIdx.x * 32, top = blockIdx.y * 32, lane = threadIdx.x;
  for (int k = 0; k < 32; k += 8) tile[threadIdx.y + k][lane] = x[(top + threadIdx.y + k) * n + left + lane];
  __syncthreads();
  for (int k = 0; k < 32; k += 8) y[(left + threadIdx.y + k) * n + top + lane] = tile[lane][threadIdx.y + k];
}
