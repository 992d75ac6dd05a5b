// Lays out the patches of square images as the columns of a matrix. A block has 256 threads, and makes 1,024 elements.

template <class Index>
__device__ void im2col(float* __restrict__ columns, const float* __restrict__ images, Index side, Index taps) {
  const Index padded = side + taps - 1;
  for (int k = 0; k < 4; k++) {
    const Index i = Index(blockIdx.x) * 1024 + k * 256 + threadIdx.x;
    const Index x = i % side, line = i / side, y = line % side, row = line / side, right = row % taps, down = row / taps % taps, image = row / taps / taps;  // slow_arithmetic
    columns[i] = images[(image * padded + y + down) * padded + x + right];
  }
}

__global__ void sick(float* columns, const float* images, size_t side, size_t taps) { im2col(columns, images, side, taps); }

// Division by a constant takes a shift or a multiplication.
__global__ void cured(float* columns, const float* images, size_t, size_t) { im2col(columns, images, 128u, 3u); }
