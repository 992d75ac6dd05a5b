// Kernels whose time is nearly in proportion to n. SIDE changes nothing that runs.
__device__ int side = SIDE;

__global__ void stream(float4* y, const float4* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i];
}

__global__ void chain(float4* y, const float4* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = x[i];
  float far = v.x;
  for (int k = 0; k < n; k++) far = fmaf(far, 0.5f, 1);
  y[i] = far > 0 ? v : float4{};
}
