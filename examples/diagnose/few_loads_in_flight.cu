// Adds up the columns of a matrix, four to a thread. They give each SM only 8 warps.

__device__ void add(float4& sum, float4 v) { sum.x += v.x, sum.y += v.y, sum.z += v.z, sum.w += v.w; }

__global__ void sick(float4* sums, const float4* x, int rows, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 sum = {};
#pragma unroll 1
  for (int row = 0; row < rows; row++) add(sum, x[row * width + i]);  // few_loads_in_flight
  sums[i] = sum;
}

// Eight loads start before the first is used. The launch bounds let ptxas spend registers on them.
__global__ void __launch_bounds__(256, 1) cured(float4* sums, const float4* x, int rows, int width) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 sum = {};
#pragma unroll 1
  for (int row = 0; row < rows; row += 8) {
    float4 v[8];
    for (int k = 0; k < 8; k++) v[k] = x[(row + k) * width + i];
    for (int k = 0; k < 8; k++) add(sum, v[k]);
  }
  sums[i] = sum;
}
