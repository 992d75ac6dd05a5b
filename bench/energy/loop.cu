// Launches examples/sgemm for ten seconds, and prints the joules of a launch by NVML's counter.
#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include "../../examples/sgemm/sgemm.cu"

int main() {
  const int side = 2048, batch = 50;
  void *nvml = dlopen("libnvidia-ml.so.1", RTLD_NOW), *card;
  ((int (*)())dlsym(nvml, "nvmlInit_v2"))();
  ((int (*)(unsigned, void**))dlsym(nvml, "nvmlDeviceGetHandleByIndex_v2"))(0, &card);
  const auto counter = (int (*)(void*, unsigned long long*))dlsym(nvml, "nvmlDeviceGetTotalEnergyConsumption");

  std::mt19937 random;
  std::vector<float> values(3 * side * side);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  float* data;
  cudaMalloc(&data, values.size() * sizeof(float));
  cudaMemcpy(data, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);

  unsigned long long before = 0, after = 0, launches = 0;
  counter(card, &before);
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10); std::chrono::steady_clock::now() < end; launches += batch) {
    for (int i = 0; i < batch; i++) sgemm<<<dim3(side / BN, side / BM), (BM / TM) * (BN / TN)>>>(data, data + side * side, data + 2 * side * side, side, side, side);
    if (cudaDeviceSynchronize()) return 1;
  }
  if (counter(card, &after)) return 1;
  printf("%g\n", (after - before) / 1e3 / launches);
}
