// Lets each element decay for some steps. A block has 1,024 threads, so two fit on an SM.

__device__ float decay(float v, int steps) {
  for (int k = 0; k < steps; k++) v = fmaf(v, -0.01f * v, v);
  return v;
}

// Each block takes a fixed stretch, and there is one more stretch than the card holds blocks.
__global__ void sick(float* y, const float* x, int stretch, int steps) {  // tail_wave
  const int start = blockIdx.x * stretch;
  for (int i = start + threadIdx.x; i < start + stretch; i += 1024) y[i] = decay(x[i], steps);
}

// The grid is one full wave, and its threads share the elements evenly.
__global__ void cured(float* y, const float* x, int n, int steps) {
  for (int i = blockIdx.x * 1024 + threadIdx.x; i < n; i += gridDim.x * 1024) y[i] = decay(x[i], steps);
}
