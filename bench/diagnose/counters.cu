// Kernels whose machine code has the same memory instructions as their PTX, and one, merged, whose has not.
// x has 2^20 floats, pick as many random indices into it, and y room for four floats from each thread.
#define KERNEL(name) extern "C" __global__ void name(float* y, const float* x, const int* pick)
#define ID (blockIdx.x * blockDim.x + threadIdx.x)
#define LANE (threadIdx.x % 32)
#define STAGE(type)                            \
  __shared__ type s[1024];                     \
  _Pragma("unroll 1") for (int k = threadIdx.x; k < 1024; k += blockDim.x) s[k] = ((const type*)x)[k]; \
  __syncthreads()

KERNEL(k_copy) { y[ID] = x[ID]; }
KERNEL(k_misaligned) { y[ID + 3] = x[ID + 1]; }
KERNEL(k_strided) { y[ID * 3] = x[ID * 9]; }
KERNEL(k_gather) { y[ID] = x[pick[ID]]; }
KERNEL(k_near_gather) { y[ID] = x[ID / 64 * 64 + pick[ID] % 64]; }
KERNEL(k_broadcast) { y[ID] = x[blockIdx.x] + x[ID / 8]; }
KERNEL(k_vector) { ((float4*)y)[ID] = ((const float4*)x)[ID]; }
KERNEL(k_vector_gather) { ((float2*)y)[ID] = ((const float2*)x)[pick[ID] / 2]; }
KERNEL(k_bytes) { ((char*)y)[ID] = ((const char*)x)[ID * 2] + ((const short*)x)[ID]; }

KERNEL(k_partial_warp) {
  if (LANE >= 11) return;
  float v = x[ID * 2];
#pragma unroll 1
  for (int k = 0; k < 32; k++) v = v * 0.5f + x[ID + k];
  y[ID] = v;
}

KERNEL(k_block_of_48) { y[ID] = x[ID]; }

KERNEL(k_trips_by_lane) {
  float v = 0;
#pragma unroll 1
  for (int k = 0; k <= LANE; k++) v += x[ID + 64 * k];
  y[ID] = v;
}

KERNEL(k_random_trips) {
  float v = 0;
#pragma unroll 1
  for (int k = pick[ID] % 100; k > 0; k--) v += x[ID + k];
  y[ID] = v;
}

KERNEL(k_two_paths) {
  float v = x[ID];
  if (pick[ID] % 3) {
#pragma unroll 1
    for (int k = 0; k < 40; k++) v = v * 0.5f + x[k];
  } else {
#pragma unroll 1
    for (int k = 0; k < 60; k++) v = v * 0.25f - x[ID + k];
  }
  y[ID] = v;
}

KERNEL(k_shared_strided) {
  STAGE(float);
  y[ID] = s[threadIdx.x * 2] + s[LANE * 32] + s[blockIdx.x];
}

KERNEL(k_shared_random) {
  STAGE(float);
  y[ID] = s[pick[ID] % 1024];
}

KERNEL(k_shared_bytes) {
  STAGE(unsigned char);
  y[ID] = s[threadIdx.x] + s[pick[ID] % 1024];
}

KERNEL(k_shared_64) {
  STAGE(double);
  ((double*)y)[ID] = s[threadIdx.x * 2] + s[threadIdx.x / 2] + s[pick[ID] % 1024];
}

KERNEL(k_shared_128) {
  STAGE(float4);
  const float4 a = s[threadIdx.x / 4], b = s[pick[ID] % 1024], c = s[LANE * 2];
  ((float4*)y)[ID] = make_float4(a.x + b.x + c.x, a.y + b.y + c.y, a.z + b.z + c.z, a.w + b.w + c.w);
}

KERNEL(k_shared_scatter) {
  __shared__ float2 s[2048];
  s[threadIdx.x * 8] = ((const float2*)x)[ID];
  __syncthreads();
  ((float2*)y)[ID] = s[(255 - threadIdx.x) * 8];
}

KERNEL(k_tree) {
  __shared__ float s[256];
  s[threadIdx.x] = x[ID];
#pragma unroll 1
  for (int apart = 1; apart < 256; apart *= 2) {
    __syncthreads();
    if (const int i = 2 * apart * threadIdx.x; i < 256) s[i] += s[i + apart];
  }
  __syncthreads();
  y[ID] = s[0];
}

KERNEL(k_merged) {
  STAGE(float);
  const float* own = s + 4 * threadIdx.x;
  y[ID] = own[0] + own[1] + own[2] + own[3];
}
