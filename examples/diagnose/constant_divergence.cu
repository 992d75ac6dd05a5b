// Adds up each group of 32 weights. A weight is stored as a 4-bit code for one of 16 levels.

__constant__ float levels[16];

__global__ void sick(float* sums, const uint4* codes, const float*) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 group = codes[i];
  const unsigned words[] = {group.x, group.y, group.z, group.w};
  float sum = 0;
  for (int k = 0; k < 32; k++) sum += levels[words[k / 8] >> k % 8 * 4 & 15];  // constant_divergence
  sums[i] = sum;
}

// In shared memory each level has a bank of its own, so one access serves all the lanes.
__global__ void cured(float* sums, const uint4* codes, const float* table) {
  __shared__ float near[16];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 group = codes[i];
  if (threadIdx.x < 16) near[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  const unsigned words[] = {group.x, group.y, group.z, group.w};
  float sum = 0;
  for (int k = 0; k < 32; k++) sum += near[words[k / 8] >> k % 8 * 4 & 15];
  sums[i] = sum;
}
