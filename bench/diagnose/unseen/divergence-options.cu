// Simulates one price path for each Asian option, a day at a time. The options run from a month to five years.

__device__ float payoff(unsigned state, float volatility, int days) {
  float price = 100, sum = 0;
  for (int day = 0; day < days; day++) {  // divergence
    state = state * 1664525u + 1013904223u;
    const float shock = __uint_as_float(state >> 9 | 0x40000000u) - 3;  // From -1 to 1.
    price = fmaf(price, volatility * shock, price);
    sum += price;
  }
  return fmaxf(sum / days - 50, 0);
}

__global__ void sick(float* payoffs, const unsigned* seeds, const int* days, const int* order, float volatility) {
  const int option = blockIdx.x * blockDim.x + threadIdx.x;
  payoffs[option] = payoff(seeds[option], volatility, days[option]);
}

// `order` lists the options from the longest to the shortest, so a warp's lanes end together.
__global__ void cured(float* payoffs, const unsigned* seeds, const int* days, const int* order, float volatility) {
  const int option = order[blockIdx.x * blockDim.x + threadIdx.x];
  payoffs[option] = payoff(seeds[option], volatility, days[option]);
}
