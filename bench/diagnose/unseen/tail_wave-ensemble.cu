// Advances an ensemble of Lorenz-96 weather models by Euler steps. A thread holds one member's 20 sites in registers.

constexpr int sites = 20;

__device__ void forecast(float* y, const float* x, int members, int steps) {
  const int member = blockIdx.x * blockDim.x + threadIdx.x;
  float now[sites], next[sites];
#pragma unroll
  for (int k = 0; k < sites; k++) now[k] = x[k * members + member];
  for (int step = 0; step < steps; step++) {
#pragma unroll
    for (int k = 0; k < sites; k++) {
      const float slope = fmaf(now[(k + 1) % sites] - now[(k + sites - 2) % sites], now[(k + sites - 1) % sites], 8 - now[k]);
      next[k] = fmaf(0.002f, slope, now[k]);
    }
#pragma unroll
    for (int k = 0; k < sites; k++) now[k] = next[k];
  }
#pragma unroll
  for (int k = 0; k < sites; k++) y[k * members + member] = now[k];
}

// An SM holds one block of 1,024 threads, and there are a few more blocks than SMs.
__global__ void __launch_bounds__(1024) sick(float* y, const float* x, int members, int steps) {  // tail_wave
  forecast(y, x, members, steps);
}

// Blocks of 128 threads spread the members evenly, and nine to an SM hold them all at once.
__global__ void __launch_bounds__(128, 9) cured(float* y, const float* x, int members, int steps) {
  forecast(y, x, members, steps);
}
