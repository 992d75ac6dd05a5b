// Squares an array.

// Each block takes a long stretch, so there are few of them.
__global__ void sick(float4* y, const float4* x, int each) {  // small_grid
  for (int i = blockIdx.x * each + threadIdx.x; i < (blockIdx.x + 1) * each; i += blockDim.x) {
    const float4 v = x[i];
    y[i] = make_float4(v.x * v.x, v.y * v.y, v.z * v.z, v.w * v.w);
  }
}

// Each thread takes one vector.
__global__ void cured(float4* y, const float4* x, int each) {
  const float4 v = x[blockIdx.x * each + threadIdx.x];
  y[blockIdx.x * each + threadIdx.x] = make_float4(v.x * v.x, v.y * v.y, v.z * v.z, v.w * v.w);
}
