// Finds the CRC-32 of each record, a byte at a time. A record's words are stored n apart, and a block has 256 threads.

__constant__ unsigned table[256];

__global__ void sick(unsigned* sums, const unsigned* records, int n, int words) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  unsigned crc = ~0u;
  for (int word = 0; word < words; word++) {
    crc ^= records[word * n + i];
    for (int byte = 0; byte < 4; byte++) crc = table[crc & 255] ^ crc >> 8;  // constant_divergence
  }
  sums[i] = ~crc;
}

// Each block works out the table in shared memory, which serves many addresses at once.
__global__ void cured(unsigned* sums, const unsigned* records, int n, int words) {
  __shared__ unsigned entries[256];
  unsigned entry = threadIdx.x;
  for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1) * 0xedb88320u;
  entries[threadIdx.x] = entry;
  __syncthreads();
  const int i = blockIdx.x * 256 + threadIdx.x;
  unsigned crc = ~0u;
  for (int word = 0; word < words; word++) {
    crc ^= records[word * n + i];
    for (int byte = 0; byte < 4; byte++) crc = entries[crc & 255] ^ crc >> 8;
  }
  sums[i] = ~crc;
}
