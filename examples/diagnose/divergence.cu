// Even elements take one iteration, and odd ones another.

__device__ float settle(float v, int steps) {
  for (int k = 0; k < steps; k++) v = fmaf(v, -0.5f * v, 0.5f);
  return v;
}

__device__ float decay(float v, int steps) {
  for (int k = 0; k < steps; k++) v = 0.999f * fmaf(v, 0.999f, 0.001f);
  return v;
}

__global__ void sick(float* y, const float* x, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float v = x[i];
  if (i % 2 == 0) {  // divergence
    y[i] = settle(v, steps);
  } else {
    y[i] = decay(v, steps);
  }
}

// Each thread takes a pair, so all go both ways.
__global__ void cured(float2* y, const float2* x, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float2 v = x[i];
  y[i] = make_float2(settle(v.x, steps), decay(v.y, steps));
}
