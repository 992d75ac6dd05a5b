// Finds the parity of three disks' stripes, from which any one of them can be rebuilt.

__global__ void sick(unsigned char* parity, const unsigned char* a, const unsigned char* b, const unsigned char* c) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  parity[i] = a[i] ^ b[i] ^ c[i];  // narrow_access
}

// A thread takes 16 bytes of each stripe.
__global__ void cured(uint4* parity, const uint4* a, const uint4* b, const uint4* c) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint4 p = a[i], q = b[i], r = c[i];
  parity[i] = make_uint4(p.x ^ q.x ^ r.x, p.y ^ q.y ^ r.y, p.z ^ q.z ^ r.z, p.w ^ q.w ^ r.w);
}
