// A whole program, with no spec: it blurs an image, adds up its brightness, and checks both on the host.
// The first pass walks down the columns, which `kerf diagnose` finds.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

__constant__ float weights[3];

__global__ void blur(float* out, const float* image, int side) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y;
  if (row >= side) return;
  float sum = 0;
  for (int k = -1; k <= 1; k++) sum += weights[k + 1] * image[row * side + min(max(column + k, 0), side - 1)];
  out[row * side + column] = sum;
}

__global__ void brightness(float* total, const float* image, int n) {
  float sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += image[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_down_sync(~0u, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

void blur_and_add(float* total, float* out, const float* image, int side, int block) {
  blur<<<dim3((side + block - 1) / block, side), block>>>(out, image, side);
  cudaMemset(total, 0, sizeof(float));
  brightness<<<(side * side + 8 * block - 1) / (8 * block), block>>>(total, out, side * side);
}

void set_weights() {
  const float host[3] = {0.25f, 0.5f, 0.25f};
  cudaMemcpyToSymbol(weights, host, sizeof host);
}

int main(int argc, char** argv) {
  const int side = argc > 1 ? atoi(argv[1]) : 512, n = side * side;
  std::vector<float> host(n);
  double want = 0;
  for (int i = 0; i < n; i++) want += host[i] = i % 7;

  float *image, *out, *total, got = 0;
  cudaMalloc(&image, n * sizeof(float));
  cudaMalloc(&out, n * sizeof(float));
  cudaMalloc(&total, sizeof(float));
  cudaMemcpy(image, host.data(), n * sizeof(float), cudaMemcpyHostToDevice);
  set_weights();
  for (int round = 0; round < 3; round++) blur_and_add(total, out, image, side, 128);
  cudaError_t status = cudaMemcpy(&got, total, sizeof got, cudaMemcpyDeviceToHost);

  printf("brightness %.0f (%s)\n", got, cudaGetErrorString(status));
  return status == cudaSuccess && fabs(got - want) <= 1e-3 * want ? EXIT_SUCCESS : EXIT_FAILURE;
}
