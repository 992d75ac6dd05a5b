// c = a * b for square matrices. A block works out one tile of c, from a row of a's tiles and a column of b's.
constexpr int tile = 32;

__global__ void product(float* c, const float* a, const float* b, int side) {
  __shared__ float left[tile][tile], right[tile][tile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * tile + y, col = blockIdx.x * tile + x;
  float sum = 0;
  for (int start = 0; start < side; start += tile) {
    left[y][x] = row < side && start + x < side ? a[(size_t)row * side + start + x] : 0;
    right[y][x] = start + y < side && col < side ? b[(size_t)(start + y) * side + col] : 0;
    __syncthreads();
#pragma unroll
    for (int k = 0; k < tile; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  if (row < side && col < side) c[(size_t)row * side + col] = sum;
}
