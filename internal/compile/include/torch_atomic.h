// The usual cases of PyTorch's atomic additions.
#ifndef KERF_TORCH_ATOMIC_H
#define KERF_TORCH_ATOMIC_H
#include <kerf/torch_half.h>
inline at::Half atomicAdd(at::Half* p, at::Half value) { return atomicAdd((__half*)p, __ushort_as_half(value.x)); }
inline at::BFloat16 atomicAdd(at::BFloat16* p, at::BFloat16 value) { return atomicAdd((__nv_bfloat16*)p, __ushort_as_bfloat16(value.x)); }
inline void atomicAdd(int64_t* p, int64_t value) { atomicAdd((unsigned long long*)p, (unsigned long long)value); }
#define KERF_ATOMIC(Result, T)                                                \
  inline Result gpuAtomicAdd(T* p, T value) { return atomicAdd(p, value); }   \
  inline void gpuAtomicAddNoReturn(T* p, T value) { atomicAdd(p, value); }
KERF_ATOMIC(at::Half, at::Half)
KERF_ATOMIC(at::BFloat16, at::BFloat16)
KERF_ATOMIC(float, float)
KERF_ATOMIC(double, double)
KERF_ATOMIC(int32_t, int32_t)
KERF_ATOMIC(void, int64_t)
#undef KERF_ATOMIC
#endif
