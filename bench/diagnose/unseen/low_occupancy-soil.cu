// Takes one implicit step of heat flow in each column of soil, with the Thomas algorithm. A block has 64 threads.
// `coupling` joins a layer to the one below it. Under the last layer the temperature is 0.

// `sweep` holds the two coefficients that the forward sweep leaves for each layer.
__device__ void solve(float2 (*sweep)[64], float* next, const float* now, const float* coupling, int n, int layers) {
  const int column = blockIdx.x * 64 + threadIdx.x;
  float above = 0, factor = 0, value = 0;
  for (int layer = 0; layer < layers; layer++) {
    const float below = coupling[layer * n + column];
    const float scale = __fdividef(1, 1 + below + above * (1 - factor));
    factor = below * scale;
    value = (now[layer * n + column] + above * value) * scale;
    sweep[layer][threadIdx.x] = make_float2(factor, value);
    above = below;
  }
  float temperature = 0;
  for (int layer = layers - 1; layer >= 0; layer--) {
    const float2 held = sweep[layer][threadIdx.x];
    temperature = held.y + held.x * temperature;
    next[layer * n + column] = temperature;
  }
}

// There is room for the deepest model, of 96 layers.
__global__ void sick(float* next, const float* now, const float* coupling, int n, int layers) {
  __shared__ float2 sweep[96][64];  // low_occupancy
  solve(sweep, next, now, coupling, n, layers);
}

// The launch gives room for only the layers in use.
__global__ void cured(float* next, const float* now, const float* coupling, int n, int layers) {
  extern __shared__ float2 fitted[][64];
  solve(fitted, next, now, coupling, n, layers);
}
