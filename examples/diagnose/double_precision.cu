// Steps populations along the logistic curve.

__global__ void sick(float* y, const float* x, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  for (int k = 0; k < steps; k++) v += 0.01 * v * (1.0 - v);  // double_precision
  y[i] = v;
}

// With an f on each constant, nothing becomes a double.
__global__ void cured(float* y, const float* x, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float v = x[i];
  for (int k = 0; k < steps; k++) v += 0.01f * v * (1.0f - v);
  y[i] = v;
}
