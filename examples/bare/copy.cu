// A kernel with no spec: it gets three arrays of 32-bit words and three integers.
// This one copies A to C, 16 bytes for each thread.
//   kerf run examples/bare/copy.cu -r -t 256 -b 65536 -T auto -N 32e-9 -U GB/s
extern "C" __global__ void kernel(const uint4* A, const uint4* B, uint4* C) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  C[i] = A[i];
}
