#define ID (blockIdx.x * blockDim.x + threadIdx.x)
__device__ float step;  // a name that the probes use too
extern "C" __global__ void __launch_bounds__(256, 1) hopper(float* y, const float* x) {
  __shared__ __align__(1024) float tile[4096];
  for (int i = threadIdx.x; i < 4096; i += 256) tile[i] = step;
  __syncthreads();
  if (threadIdx.x < 128) asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
  float d[4] = {};
  const unsigned long long descriptor = 1ull << 62 | 64ull << 32 | 1 << 16 | (__cvta_generic_to_shared(tile) & 0x3FFFF) >> 4;
  asm volatile("wgmma.fence.sync.aligned;");
  for (int k = 0; k < 16; k++)
    asm volatile("wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(descriptor));
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]));
  ((float4*)y)[ID] = make_float4(d[0], d[1], d[2], d[3]);
}
