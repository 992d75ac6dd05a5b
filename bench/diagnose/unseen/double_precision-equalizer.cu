// Passes each channel of audio through six biquad filters in a row. The channels' samples are interleaved.

constexpr int bands = 6;

// Each band has b0, b1, b2, a1 and a2.
__constant__ double designed[bands][5];
__constant__ float rounded[bands][5];

// The coefficients are f64, as the filter design gave them.
__global__ void sick(float* __restrict__ y, const float* __restrict__ x, int channels, int samples) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  float first[bands] = {}, second[bands] = {};
  for (int t = 0; t < samples; t++) {
    float in = x[t * channels + channel];
    for (int band = 0; band < bands; band++) {
      const double* c = designed[band];
      const float out = c[0] * in + first[band];            // double_precision
      first[band] = c[1] * in + second[band] - c[3] * out;  // double_precision
      second[band] = c[2] * in - c[4] * out;                // double_precision
      in = out;
    }
    y[t * channels + channel] = in;
  }
}

// The coefficients are f32, like the samples.
__global__ void cured(float* __restrict__ y, const float* __restrict__ x, int channels, int samples) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  float first[bands] = {}, second[bands] = {};
  for (int t = 0; t < samples; t++) {
    float in = x[t * channels + channel];
    for (int band = 0; band < bands; band++) {
      const float* c = rounded[band];
      const float out = c[0] * in + first[band];
      first[band] = c[1] * in + second[band] - c[3] * out;
      second[band] = c[2] * in - c[4] * out;
      in = out;
    }
    y[t * channels + channel] = in;
  }
}
