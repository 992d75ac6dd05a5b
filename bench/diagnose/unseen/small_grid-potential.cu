// Finds the electric potential of a molecule at each probe. An atom's fourth element is its charge.

__device__ float potential(float4 atom, float4 probe) {
  const float x = atom.x - probe.x, y = atom.y - probe.y, z = atom.z - probe.z;
  return atom.w * rsqrtf(0.01f + x * x + y * y + z * z);
}

__global__ void sick(float* volts, const float4* probes, const float4* atoms, int count) {  // small_grid
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 probe = probes[p];
  float sum = 0;
  for (int k = 0; k < count; k++) sum += potential(atoms[k], probe);
  volts[p] = sum;
}

// The grid's second dimension divides the atoms.
__global__ void cured(float* volts, const float4* probes, const float4* atoms, int count) {
  const int p = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 probe = probes[p];
  atoms += blockIdx.y * count;
  float sum = 0;
  for (int k = 0; k < count; k++) sum += potential(atoms[k], probe);
  atomicAdd(&volts[p], sum);
}
