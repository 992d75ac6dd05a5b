// QuickRunCUDA's random words: each chunk has its own mt19937_64, seeded with
// seed + chunk, and takes the top half of each draw. The array before this one
// has used the first draws of every chunk that it reaches into.
constexpr int WORDS = 312, MIDDLE = 156;
constexpr long long CHUNK = 1 << 20;

__device__ inline u64 twist(u64 upper, u64 lower, u64 far) {
  const u64 x = (upper & ~0x7FFFFFFFull) | (lower & 0x7FFFFFFF);
  return far ^ (x >> 1) ^ (x & 1 ? 0xB5026F5AA96619E9ull : 0);
}

__device__ inline unsigned temper(u64 x) {
  x ^= (x >> 29) & 0x5555555555555555ull;
  x ^= (x << 17) & 0x71D67FFFEDA60000ull;
  x ^= (x << 37) & 0xFFF7EEE000000000ull;
  return (x ^ (x >> 43)) >> 32;
}

// A new word needs those 312, 311 and 156 before it, so a block makes 156 at a time, in a ring.
extern "C" __global__ void kerf_twister(unsigned* data, long long n, u64 seed, u64 mask, long long before) {
  __shared__ u64 ring[512];
  for (long long chunk = blockIdx.x; chunk * CHUNK < n; chunk += gridDim.x) {
    if (threadIdx.x == 0) {
      u64 word = ring[0] = seed + chunk;
#pragma unroll 1
      for (int i = 1; i < WORDS; i++) ring[i] = word = 6364136223846793005ull * (word ^ (word >> 62)) + i;
    }
    __syncthreads();
    const int skipped = min(max(before - chunk * CHUNK, 0ll), CHUNK), end = skipped + min(n - chunk * CHUNK, CHUNK);
#pragma unroll 1
    for (int start = 0; start < end; start += MIDDLE) {
      if (const int draw = start + threadIdx.x; threadIdx.x < MIDDLE) {
        const u64 word = twist(ring[draw & 511], ring[(draw + 1) & 511], ring[(draw + MIDDLE) & 511]);
        ring[(draw + WORDS) & 511] = word;
        if (draw >= skipped && draw < end) data[chunk * CHUNK + (draw - skipped)] = temper(word) & mask;
      }
      __syncthreads();
    }
  }
}
