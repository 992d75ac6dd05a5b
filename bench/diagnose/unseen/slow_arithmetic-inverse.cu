// Inverts each element modulo a prime under 2^31, by raising it to the power of the prime less 2.

struct Field {
  unsigned prime;
  unsigned factor;  // -1 / prime, modulo 2^32.
  unsigned square;  // 2^64, modulo the prime.
};

__global__ void sick(unsigned* y, const unsigned* x, Field field) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned base = x[i], result = 1;
  for (unsigned power = field.prime - 2; power != 0; power /= 2) {
    if (power & 1) result = 1ull * result * base % field.prime;  // slow_arithmetic
    base = 1ull * base * base % field.prime;                     // slow_arithmetic
  }
  y[i] = result;
}

// Montgomery's product: a * b / 2^32, modulo the prime.
__device__ unsigned product(unsigned a, unsigned b, Field field) {
  const unsigned long long whole = 1ull * a * b;
  const unsigned high = (whole + 1ull * (unsigned(whole) * field.factor) * field.prime) >> 32;
  return min(high, high - field.prime);
}

// The base is kept multiplied by 2^32, so no product needs a remainder.
__global__ void cured(unsigned* y, const unsigned* x, Field field) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned base = product(x[i], field.square, field), result = 1;
  for (unsigned power = field.prime - 2; power != 0; power /= 2) {
    if (power & 1) result = product(result, base, field);
    base = product(base, base, field);
  }
  y[i] = result;
}
