// Runs a linear recurrent layer over a sequence. A thread takes one channel, and the channels give each SM 16 warps.

// `states` might overlap `x`, so no load can start before the store above it.
__global__ void sick(float* states, const float* x, const float* decays, int channels, int steps) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  const float decay = decays[channel];
  float state = 0;
  for (int t = 0; t < steps; t++) {
    state = decay * state + x[t * channels + channel];  // few_loads_in_flight
    states[t * channels + channel] = state;
  }
}

// A thread loads 32 steps' inputs before it stores any state.
__global__ void cured(float* states, const float* x, const float* decays, int channels, int steps) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  const float decay = decays[channel];
  float state = 0;
  for (int t = 0; t < steps; t += 32) {
    float inputs[32];
#pragma unroll
    for (int k = 0; k < 32; k++) inputs[k] = x[(t + k) * channels + channel];
#pragma unroll
    for (int k = 0; k < 32; k++) {
      state = decay * state + inputs[k];
      states[(t + k) * channels + channel] = state;
    }
  }
}
