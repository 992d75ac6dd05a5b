__device__ inline void add_up(u64* total, u64 mine) {
#pragma unroll 1
  for (int lanes = 16; lanes > 0; lanes /= 2) mine += __shfl_down_sync(~0u, mine, lanes);
  if (threadIdx.x % 32 == 0 && mine) atomicAdd(total, mine);
}
