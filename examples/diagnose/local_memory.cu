// For each column of digits from 0 to 7, how often the commonest one occurs. There are under 256 rows.

__global__ void sick(int* most, const unsigned char* digits, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  int counts[8] = {};
  for (int row = 0; row < rows; row++) counts[digits[row * cols + col]]++;  // local_memory
  int best = 0;
  for (int digit = 0; digit < 8; digit++) best = max(best, counts[digit]);
  most[col] = best;
}

// A shift does what the index did, so the eight counts stay in a pair of registers.
__global__ void cured(int* most, const unsigned char* digits, int rows, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long counts = 0;
  for (int row = 0; row < rows; row++) counts += 1ull << 8 * digits[row * cols + col];
  int best = 0;
  for (int digit = 0; digit < 8; digit++) best = max(best, int(counts >> 8 * digit & 255));
  most[col] = best;
}
