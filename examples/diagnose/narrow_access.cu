// Makes the negative of an image that has a byte for each pixel.

__global__ void sick(unsigned char* y, const unsigned char* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] = 255 - x[i];  // narrow_access
}

// Each thread takes 16 pixels in one access.
__global__ void cured(unsigned char* y, const unsigned char* x) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 v = reinterpret_cast<const uint4*>(x)[i];
  reinterpret_cast<uint4*>(y)[i] = make_uint4(~v.x, ~v.y, ~v.z, ~v.w);
}
