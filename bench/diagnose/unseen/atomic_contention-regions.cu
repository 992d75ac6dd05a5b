// Adds up the brightness of each labelled region of an image. Neighbouring pixels mostly have the same label.

__global__ void sick(float* totals, const float* pixels, const int* labels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&totals[labels[i]], pixels[i]);  // atomic_contention
}

// A warp that lies inside one region adds its pixels first, and makes one atomic.
__global__ void cured(float* totals, const float* pixels, const int* labels) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, label = labels[i];
  const float pixel = pixels[i];
  float sum = pixel;
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  const bool inside = __all_sync(~0u, label == __shfl_sync(~0u, label, 0));
  if (!inside || threadIdx.x % 32 == 0) atomicAdd(&totals[label], inside ? sum : pixel);
}
