// C = A B for a small C and a long K. Tiles of C alone would leave most SMs idle,
// so blockIdx.z takes every gridDim.z-th step along K and adds its share atomically.

template <int TILE> __global__ void split_k(float* c, const float* a, const float* b, int m, int n, int k) {
  __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * TILE + y, col = blockIdx.x * TILE + x;
  float sum = 0;
  for (int start = blockIdx.z * TILE; start < k; start += gridDim.z * TILE) {
    a_tile[y][x] = row < m && start + x < k ? a[(size_t)row * k + start + x] : 0.f;
    b_tile[y][x] = col < n && start + y < k ? b[(size_t)(start + y) * n + col] : 0.f;
    __syncthreads();
    for (int i = 0; i < TILE; i++) sum += a_tile[y][i] * b_tile[i][x];
    __syncthreads();
  }
  if (row < m && col < n) atomicAdd(&c[(size_t)row * n + col], sum);
}
