// Reverses each run of 128 pairs. A warp has one load in flight, so only other warps can cover its wait.

template <int ROOM>
__device__ void reverse(float2* y, const float2* x) {
  __shared__ float2 run[ROOM];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  run[threadIdx.x] = x[i];
  __syncthreads();
  y[i] = run[blockDim.x - 1 - threadIdx.x];
}

__global__ void sick(float2* y, const float2* x) { reverse<6000>(y, x); }  // low_occupancy

// The array is no larger than the block.
__global__ void cured(float2* y, const float2* x) { reverse<128>(y, x); }
