// Passes each radar pulse's echo through a complex matched filter, and adds up the power at each range over the pulses.
// An echo has 4,096 samples and wraps around. A block of 1,024 threads takes one antenna, and a thread four ranges.

#include <cuda_pipeline.h>

constexpr int taps = 16;

__constant__ float2 filter[taps];

__device__ void add_power(float* power, const float4* echo) {
  float window[taps + 4];
#pragma unroll
  for (int k = 0; k < taps + 4; k += 4) {
    const float4 four = echo[(threadIdx.x + k / 4) % 1024];
    window[k] = four.x, window[k + 1] = four.y, window[k + 2] = four.z, window[k + 3] = four.w;
  }
#pragma unroll
  for (int range = 0; range < 4; range++) {
    float real = 0, imaginary = 0;
#pragma unroll
    for (int k = 0; k < taps; k++) real += filter[k].x * window[range + k], imaginary += filter[k].y * window[range + k];
    power[range] += real * real + imaginary * imaginary;
  }
}

__global__ void __launch_bounds__(1024, 1) sick(float4* powers, const float4* echoes, int pulses) {
  __shared__ float4 echo[1024];
  echoes += blockIdx.x * pulses * 1024 + threadIdx.x;
  float power[4] = {};
  for (int pulse = 0; pulse < pulses; pulse++) {
    echo[threadIdx.x] = echoes[pulse * 1024];  // no_overlap
    __syncthreads();
    add_power(power, echo);
    __syncthreads();
  }
  powers[blockIdx.x * 1024 + threadIdx.x] = make_float4(power[0], power[1], power[2], power[3]);
}

// The next two echoes are copied while this one is filtered.
__global__ void __launch_bounds__(1024, 1) cured(float4* powers, const float4* echoes, int pulses) {
  __shared__ float4 echo[3][1024];
  echoes += blockIdx.x * pulses * 1024 + threadIdx.x;
  const auto fetch = [&](int pulse) {
    if (pulse < pulses) __pipeline_memcpy_async(&echo[pulse % 3][threadIdx.x], &echoes[pulse * 1024], sizeof(float4));
    __pipeline_commit();
  };
  fetch(0);
  fetch(1);
  float power[4] = {};
  for (int pulse = 0; pulse < pulses; pulse++) {
    __pipeline_wait_prior(1);
    __syncthreads();
    fetch(pulse + 2);
    add_power(power, echo[pulse % 3]);
  }
  powers[blockIdx.x * 1024 + threadIdx.x] = make_float4(power[0], power[1], power[2], power[3]);
}
