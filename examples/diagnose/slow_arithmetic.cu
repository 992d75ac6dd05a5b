// Finds the present value of a payment of 1 in each period, at each rate of interest.

__global__ void sick(float* values, const float* rates, int periods) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float growth = 1 + rates[i];
  float value = 0;
  for (int k = 0; k < periods; k++) value = (value + 1) / growth;  // slow_arithmetic
  values[i] = value;
}

// The loop multiplies by a reciprocal that is taken once.
__global__ void cured(float* values, const float* rates, int periods) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float discount = __fdividef(1, 1 + rates[i]);
  float value = 0;
  for (int k = 0; k < periods; k++) value = (value + 1) * discount;
  values[i] = value;
}
