// Makes random words with the ChaCha20 block function. A thread's 16 words are stored n apart.

__constant__ unsigned initial[16];

// The words of each quarter round: four columns, then four diagonals.
__constant__ int schedule[8][4] = {{0, 4, 8, 12},  {1, 5, 9, 13},  {2, 6, 10, 14}, {3, 7, 11, 15},
                                   {0, 5, 10, 15}, {1, 6, 11, 12}, {2, 7, 8, 13},  {3, 4, 9, 14}};

__device__ unsigned rotate(unsigned v, int bits) { return v << bits | v >> (32 - bits); }

__device__ uint4 quarter_round(unsigned a, unsigned b, unsigned c, unsigned d) {
  a += b, d = rotate(d ^ a, 16);
  c += d, b = rotate(b ^ c, 12);
  a += b, d = rotate(d ^ a, 8);
  c += d, b = rotate(b ^ c, 7);
  return make_uint4(a, b, c, d);
}

// Word 12 is the block's counter.
__device__ unsigned start(int word, unsigned counter) { return word == 12 ? counter : initial[word]; }

__global__ void sick(unsigned* words, int n, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x[16];
  for (int k = 0; k < 16; k++) x[k] = start(k, i);
  for (int round = 0; round < rounds; round += 2) {
    for (int q = 0; q < 8; q++) {
      const int a = schedule[q][0], b = schedule[q][1], c = schedule[q][2], d = schedule[q][3];
      const uint4 mixed = quarter_round(x[a], x[b], x[c], x[d]);       // local_memory
      x[a] = mixed.x, x[b] = mixed.y, x[c] = mixed.z, x[d] = mixed.w;  // local_memory
    }
  }
  for (int k = 0; k < 16; k++) words[k * n + i] = x[k] + start(k, i);
}

// The compiler knows each index, so the state stays in registers.
__global__ void cured(unsigned* words, int n, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x[16];
  for (int k = 0; k < 16; k++) x[k] = start(k, i);
  for (int round = 0; round < rounds; round += 2) {
#pragma unroll
    for (int q = 0; q < 8; q++) {
      const int a = q % 4, shift = q / 4, b = 4 + (a + shift) % 4, c = 8 + (a + 2 * shift) % 4, d = 12 + (a + 3 * shift) % 4;
      const uint4 mixed = quarter_round(x[a], x[b], x[c], x[d]);
      x[a] = mixed.x, x[b] = mixed.y, x[c] = mixed.z, x[d] = mixed.w;
    }
  }
  for (int k = 0; k < 16; k++) words[k * n + i] = x[k] + start(k, i);
}
