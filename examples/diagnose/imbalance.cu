// Adds up each row of a ragged array, in which a few rows are far longer than the rest. A block has 256 threads.

__device__ void add_up(float* total, const float4* x, int start, int end) {
  __shared__ float sums[8];
  float sum = 0;
  for (int i = start + threadIdx.x; i < end; i += 256) {
    const float4 v = x[i];
    sum += v.x + v.y + v.z + v.w;
  }
  for (int apart = 16; apart > 0; apart /= 2) sum += __shfl_down_sync(~0u, sum, apart);
  if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < 8; warp++) sum += sums[warp];
    atomicAdd(total, sum);
  }
}

__global__ void sick(float* totals, const float4* x, const int* starts, const int*, int) {  // imbalance
  add_up(totals + blockIdx.x, x, starts[blockIdx.x], starts[blockIdx.x + 1]);
}

// The rows are cut into equal pieces, and each block takes one.
__global__ void cured(float* totals, const float4* x, const int*, const int* row_of, int piece) {
  add_up(totals + row_of[blockIdx.x], x, blockIdx.x * piece, (blockIdx.x + 1) * piece);
}
