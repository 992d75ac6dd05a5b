// Forms 8 beams from 16 microphones. A beam's sample is a weighted sum of the microphones' samples.

constexpr int beams = 8, microphones = 16;

__constant__ float weights[beams][microphones];

// The grid's second dimension is the beam.
__global__ void sick(float* y, const float* x, int n) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x, beam = blockIdx.y;
  float sum = 0;
  for (int m = 0; m < microphones; m++) sum += weights[beam][m] * x[m * n + t];  // low_reuse
  y[beam * n + t] = sum;
}

// A thread holds its samples in registers, and forms every beam from them.
__global__ void cured(float* y, const float* x, int n) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  float held[microphones];
  for (int m = 0; m < microphones; m++) held[m] = x[m * n + t];
  for (int beam = 0; beam < beams; beam++) {
    float sum = 0;
    for (int m = 0; m < microphones; m++) sum += weights[beam][m] * held[m];
    y[beam * n + t] = sum;
  }
}
