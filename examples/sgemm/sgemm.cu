// C = A B in f32, row-major. A block takes a BM x BN tile of C and walks along K
// in steps of BK through shared memory; a thread holds TM x TN sums in registers.
// The five sizes are macros, which kerf defines for each configuration.

constexpr int ACROSS = BN / TN, DOWN = BM / TM, THREADS = ACROSS * DOWN;

__global__ void __launch_bounds__(THREADS)
sgemm(float* __restrict__ c, const float* __restrict__ a, const float* __restrict__ b, int m, int n, int k) {
  // The padding spreads the transposing stores over the banks.
  __shared__ float a_tile[BK][BM + 4], b_tile[BK][BN];
  const int top = blockIdx.y * BM, left = blockIdx.x * BN;
  const int y = threadIdx.x / ACROSS, x = threadIdx.x % ACROSS;
  float sums[TM][TN] = {};

  for (int start = 0; start < k; start += BK) {
    for (int at = threadIdx.x; at < BM * BK; at += THREADS) {
      const int row = top + at / BK, col = start + at % BK;
      a_tile[at % BK][at / BK] = row < m && col < k ? a[(size_t)row * k + col] : 0.f;
    }
    for (int at = threadIdx.x; at < BK * BN; at += THREADS) {
      const int row = start + at / BN, col = left + at % BN;
      b_tile[at / BN][at % BN] = row < k && col < n ? b[(size_t)row * n + col] : 0.f;
    }
    __syncthreads();
#pragma unroll 8
    for (int step = 0; step < BK; step++) {
#pragma unroll
      for (int i = 0; i < TM; i++) {
#pragma unroll
        for (int j = 0; j < TN; j++) sums[i][j] += a_tile[step][y * TM + i] * b_tile[step][j * ACROSS + x];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < TM; i++) {
#pragma unroll
    for (int j = 0; j < TN; j++) {
      const int row = top + y * TM + i, col = left + j * ACROSS + x;
      if (row < m && col < n) c[(size_t)row * n + col] = sums[i][j];
    }
  }
}
