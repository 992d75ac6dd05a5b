// The part of the stand-in runtime that needs CUDA's own structs. Every other function is a FORWARD line, which build.go appends.
#include "remote.h"

#include <cuda_runtime_api.h>
// This header follows, since it uses the one above.
#include <cuda_occupancy.h>

#define WORDS kerf_word a, kerf_word b, kerf_word c, kerf_word d, kerf_word e, kerf_word f, \
              kerf_word g, kerf_word h, kerf_word i, kerf_word j, kerf_word k, kerf_word l
#define FORWARD(symbol, name)                                      \
  kerf_word kerf_##symbol(WORDS) __asm__(#symbol);                 \
  kerf_word kerf_##symbol(WORDS) {                                 \
    const kerf_word args[] = {a, b, c, d, e, f, g, h, i, j, k, l}; \
    return kerf_call(#name, args);                                 \
  }
// The library's own calls must not depend on how the program has loaded it.
#define ASK(name, ...) ((cudaError_t)kerf_call(#name, (const kerf_word[KERF_WORDS]){__VA_ARGS__}))

// kerf_missing is what a program's stub calls for a function that the stand-in lacks.
kerf_word kerf_missing(const char* name) { return kerf_call(name, (const kerf_word[KERF_WORDS]){0}); }

// The arguments of a launch may themselves launch kernels, so configurations form a stack.
enum { MOST_NESTED = 64 };
static __thread cudaLaunchConfig_t configurations[MOST_NESTED];
static __thread unsigned depth;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, cudaStream_t stream) {
  configurations[depth++ % MOST_NESTED] = (cudaLaunchConfig_t){grid, block, shared, stream, NULL, 0};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared, cudaStream_t* stream) {
  const cudaLaunchConfig_t* c = &configurations[--depth % MOST_NESTED];
  *grid = c->gridDim, *block = c->blockDim, *shared = c->dynamicSmemBytes, *stream = c->stream;
  return cudaSuccess;
}

#define LAUNCH(symbol, together)                                                                                     \
  cudaError_t kerf_##symbol(const void*, dim3, dim3, void**, size_t, cudaStream_t) __asm__(#symbol);                 \
  cudaError_t kerf_##symbol(const void* kernel, dim3 grid, dim3 block, void** args, size_t shared, cudaStream_t s) { \
    cudaLaunchAttribute attribute = {.id = cudaLaunchAttributeCooperative, .val = {.cooperative = together}};        \
    cudaLaunchConfig_t config = {grid, block, shared, s, &attribute, 1};                                             \
    return ASK(cudaLaunchKernelExC, (kerf_word)&config, (kerf_word)kernel, (kerf_word)args);                         \
  }
LAUNCH(cudaLaunchKernel, 0)
LAUNCH(cudaLaunchKernel_ptsz, 0)
LAUNCH(__cudaLaunchKernel, 0)
LAUNCH(__cudaLaunchKernel_ptsz, 0)
LAUNCH(cudaLaunchCooperativeKernel, 1)
LAUNCH(cudaLaunchCooperativeKernel_ptsz, 1)

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp* p, int device) {
  int a[256];
  memset(p, 0, sizeof *p);
  cudaError_t status = ASK(kerf_describe, (kerf_word)device, (kerf_word)a, (kerf_word)p->name, (kerf_word)&p->totalGlobalMem);
  if (status != cudaSuccess) return status;
#define GET(field, attribute) p->field = a[cudaDevAttr##attribute]
  for (int i = 0; i < 3; i++) GET(maxThreadsDim[i], MaxBlockDimX + i), GET(maxGridSize[i], MaxGridDimX + i);
  GET(sharedMemPerBlock, MaxSharedMemoryPerBlock), GET(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  GET(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor), GET(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
  GET(regsPerBlock, MaxRegistersPerBlock), GET(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
  GET(maxThreadsPerBlock, MaxThreadsPerBlock), GET(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  GET(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor), GET(multiProcessorCount, MultiProcessorCount);
  GET(major, ComputeCapabilityMajor), GET(minor, ComputeCapabilityMinor), GET(warpSize, WarpSize), GET(memPitch, MaxPitch);
  GET(totalConstMem, TotalConstantMemory), GET(l2CacheSize, L2CacheSize), GET(memoryBusWidth, GlobalMemoryBusWidth);
  GET(textureAlignment, TextureAlignment), GET(canMapHostMemory, CanMapHostMemory), GET(concurrentKernels, ConcurrentKernels);
  GET(asyncEngineCount, AsyncEngineCount), GET(unifiedAddressing, UnifiedAddressing), GET(managedMemory, ManagedMemory);
  GET(concurrentManagedAccess, ConcurrentManagedAccess), GET(streamPrioritiesSupported, StreamPrioritiesSupported);
  GET(globalL1CacheSupported, GlobalL1CacheSupported), GET(localL1CacheSupported, LocalL1CacheSupported);
  GET(cooperativeLaunch, CooperativeLaunch), GET(clusterLaunch, ClusterLaunch);
  GET(hostRegisterSupported, HostRegisterSupported), GET(memoryPoolsSupported, MemoryPoolsSupported);
#if CUDART_VERSION < 13000
  GET(clockRate, ClockRate), GET(memoryClockRate, MemoryClockRate), GET(deviceOverlap, GpuOverlap);
#endif
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel, int threads, size_t shared, unsigned flags) {
  struct cudaDeviceProp p;
  struct cudaFuncAttributes a;
  cudaOccResult result;
  cudaError_t status = ASK(cudaFuncGetAttributes, (kerf_word)&a, (kerf_word)kernel);
  (void)flags;
  if (status != cudaSuccess || (status = cudaGetDeviceProperties(&p, 0)) != cudaSuccess) return status;
  const cudaOccDeviceProp card = {p.major, p.minor, p.maxThreadsPerBlock, p.maxThreadsPerMultiProcessor, p.regsPerBlock, p.regsPerMultiprocessor,
                                  p.warpSize, p.sharedMemPerBlock, p.sharedMemPerMultiprocessor, p.multiProcessorCount, p.sharedMemPerBlockOptin,
                                  p.reservedSharedMemPerBlock};
  const cudaOccFuncAttributes needs = {.maxThreadsPerBlock = a.maxThreadsPerBlock, .numRegs = a.numRegs, .sharedSizeBytes = a.sharedSizeBytes,
                                       .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, .maxDynamicSharedSizeBytes = (size_t)a.maxDynamicSharedSizeBytes,
                                       .numBlockBarriers = 1};
  const cudaOccDeviceState state = {CACHE_PREFER_NONE, a.preferredShmemCarveout};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &card, &needs, &state, threads, shared) != CUDA_OCC_SUCCESS) return cudaErrorInvalidValue;
  *blocks = result.activeBlocksPerMultiprocessor;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel, int threads, size_t shared) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, kernel, threads, shared, 0);
}

// These two leave out how a card groups its SMs, so build.go keeps them for the emulator.
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* kernel, const cudaLaunchConfig_t* c) {
  struct cudaDeviceProp p;
  int perSM = 0, threads = c->blockDim.x * c->blockDim.y * c->blockDim.z, size = 1;
  cudaError_t status = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&perSM, kernel, threads, c->dynamicSmemBytes);
  if (status != cudaSuccess || (status = cudaGetDeviceProperties(&p, 0)) != cudaSuccess) return status;
  for (const cudaLaunchAttribute* a = c->attrs; a < c->attrs + c->numAttrs; a++)
    if (a->id == cudaLaunchAttributeClusterDimension) size = a->val.clusterDim.x * a->val.clusterDim.y * a->val.clusterDim.z;
  if (size < 1) return cudaErrorInvalidClusterSize;
  *clusters = perSM * p.multiProcessorCount / size;
  return cudaSuccess;
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* kernel, const cudaLaunchConfig_t* c) {
  (void)kernel, (void)c;
  *size = 8;  // the most that is portable
  return cudaSuccess;
}
