// Looks up each token's row of 1,024 halves. A block takes one token.

#include <cuda_fp16.h>

__global__ void sick(half* y, const half* table, const int* tokens) {
  const int token = tokens[blockIdx.x];
  y[blockIdx.x * 1024 + threadIdx.x] = table[token * 1024 + threadIdx.x];  // narrow_access
}

// Each thread moves eight halves at once.
__global__ void cured(uint4* y, const uint4* table, const int* tokens) {
  const int token = tokens[blockIdx.x];
  y[blockIdx.x * 128 + threadIdx.x] = table[token * 128 + threadIdx.x];
}
