// Reads a card and a launch from each line, and prints the blocks on an SM by NVIDIA's own calculator.
#include <cuda_occupancy.h>
#include <stdio.h>

int main(void) {
  int cc, sm_threads, sm_shared, threads, registers, shared;
  while (scanf("%d %d %d %d %d %d", &cc, &sm_threads, &sm_shared, &threads, &registers, &shared) == 6) {
    const int reserved = cc < 80 ? 0 : 1024;
    const cudaOccDeviceProp card = {cc / 10, cc % 10, 1024, sm_threads, 65536, 65536, 32, 48 << 10, sm_shared, 1, sm_shared - reserved, reserved};
    const cudaOccFuncAttributes kernel = {
        .maxThreadsPerBlock = 1024, .numRegs = registers, .shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN, .maxDynamicSharedSizeBytes = shared, .numBlockBarriers = 1};
    const cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
    cudaOccResult found;
    if (cudaOccMaxActiveBlocksPerMultiprocessor(&found, &card, &kernel, &state, threads, shared)) return 1;
    printf("%d\n", found.activeBlocksPerMultiprocessor);
  }
  return 0;
}
