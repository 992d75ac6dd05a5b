// PyTorch's grid-stride loop, which counts in 64 bits.
#define CUDA_KERNEL_LOOP_TYPE(i, n, T) int64_t kerf_next = int64_t(blockIdx.x) * blockDim.x + threadIdx.x; for (T i = kerf_next; kerf_next < (n); i = kerf_next += blockDim.x * gridDim.x)
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)
