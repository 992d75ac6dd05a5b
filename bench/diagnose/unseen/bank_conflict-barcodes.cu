// Finds the edit distance of each pair of DNA barcodes. A barcode has up to 16 bases of two bits, and a block 256 threads.

// The thread's row of the table has its cells `stride` apart.
template <int stride>
__device__ int edit_distance(int* row, unsigned a, unsigned b, int length) {
  for (int col = 0; col < length; col++) row[col * stride] = col + 1;
  int left = 0;
  for (int line = 0; line < length; line++) {
    const unsigned differs = b ^ (a >> 2 * line & 3) * 0x55555555u;
    int diagonal = line;
    left = line + 1;
    for (int col = 0; col < length; col++) {
      const int above = row[col * stride];  // bank_conflict
      left = min(min(left, above) + 1, diagonal + ((differs >> 2 * col & 3) != 0));
      row[col * stride] = left;  // bank_conflict
      diagonal = above;
    }
  }
  return left;
}

__global__ void sick(int* distances, const unsigned* a, const unsigned* b, int length) {
  __shared__ int rows[256][16];
  const int i = blockIdx.x * 256 + threadIdx.x;
  distances[i] = edit_distance<1>(rows[threadIdx.x], a[i], b[i], length);
}

// The threads' rows are interleaved, so each lane has its own bank.
__global__ void cured(int* distances, const unsigned* a, const unsigned* b, int length) {
  __shared__ int rows[16][256];
  const int i = blockIdx.x * 256 + threadIdx.x;
  distances[i] = edit_distance<256>(&rows[0][threadIdx.x], a[i], b[i], length);
}
