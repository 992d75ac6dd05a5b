// Finds the slope of GELU at each element, for a backward pass.

__device__ float slope_by_doubles(float x) {
  return 0.5 * (1.0 + erf(x * 0.7071067811865476)) + x * 0.3989422804014327 * exp(-0.5 * x * x);  // double_precision
}

__global__ void sick(float4* y, const float4* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 v = x[i];
  y[i] = make_float4(slope_by_doubles(v.x), slope_by_doubles(v.y), slope_by_doubles(v.z), slope_by_doubles(v.w));
}

// The constants and the functions are those for floats.
__device__ float slope(float x) { return 0.5f * (1.0f + erff(x * 0.70710678f)) + x * 0.39894228f * expf(-0.5f * x * x); }

__global__ void cured(float4* y, const float4* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 v = x[i];
  y[i] = make_float4(slope(v.x), slope(v.y), slope(v.z), slope(v.w));
}
