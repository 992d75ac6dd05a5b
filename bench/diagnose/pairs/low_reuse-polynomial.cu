// Finds the greatest value that each polynomial takes at evenly spaced points. Its coefficients come in fours.

__device__ float horner(float value, float t, float4 c) { return (((value * t + c.x) * t + c.y) * t + c.z) * t + c.w; }

__global__ void sick(float* peak, const float4* coefficients, int n, int fours, int points, float step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float best = 0, t = 0;
  for (int point = 0; point < points; point++, t += step) {
    float value = 0;
    for (int k = 0; k < fours; k++) value = horner(value, t, coefficients[k * n + i]);  // low_reuse
    best = fmaxf(best, value);
  }
  peak[i] = best;
}

// With their number fixed, the coefficients are loaded once and stay in registers.
__global__ void cured(float* peak, const float4* coefficients, int n, int, int points, float step) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 held[4];
  for (int k = 0; k < 4; k++) held[k] = coefficients[k * n + i];
  float best = 0, t = 0;
  for (int point = 0; point < points; point++, t += step) {
    float value = 0;
    for (int k = 0; k < 4; k++) value = horner(value, t, held[k]);
    best = fmaxf(best, value);
  }
  peak[i] = best;
}
