// Adds up quarters of x. With KEEP it asks L2 to give up those lines last.
__global__ void add_quarters(float4* y, const float4* x, int quarter) {
  unsigned long long policy;
#if KEEP
  asm("createpolicy.fractional.L2::evict_last.b64 %0;" : "=l"(policy));
#else
  asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
#endif
  const int at = blockIdx.x * blockDim.x + threadIdx.x;
  float4 sum{};
  for (int k = 0; k < 4; k++) {
    float4 v;
    asm("ld.global.L2::cache_hint.v4.f32 {%0, %1, %2, %3}, [%4], %5;" : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w) : "l"(x + at + k * quarter), "l"(policy));
    sum = {sum.x + v.x, sum.y + v.y, sum.z + v.z, sum.w + v.w};
  }
  y[at] = sum;
}
