// Finds the squared distance from a query to each vector of a database. A vector's elements are adjacent.

constexpr int dims = 256;

__global__ void sick(float* distances, const float* vectors, const float* query) {
  const int v = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < dims; k++) {
    const float gap = vectors[v * dims + k] - query[k];  // uncoalesced
    sum += gap * gap;
  }
  distances[v] = sum;
}

// A warp takes one vector, so its lanes read adjacent elements.
__global__ void cured(float* distances, const float* vectors, const float* query) {
  const int v = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float sum = 0;
  for (int k = 0; k < dims; k += 32) {
    const float gap = vectors[v * dims + k + lane] - query[k + lane];
    sum += gap * gap;
  }
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (lane == 0) distances[v] = sum;
}
