// ReLU over floats: a kernel that does nothing but move memory.

template <int VEC> struct Vector;
template <> struct Vector<1> { using type = float; };
template <> struct Vector<2> { using type = float2; };
template <> struct Vector<4> { using type = float4; };

__device__ float rectify(float v) { return fmaxf(v, 0.f); }
__device__ float2 rectify(float2 v) { return {rectify(v.x), rectify(v.y)}; }
__device__ float4 rectify(float4 v) { return {rectify(v.x), rectify(v.y), rectify(v.z), rectify(v.w)}; }

// A block takes UNROLL vectors for each of its threads. A streaming access
// tells the caches that its line will not be needed again.
template <int VEC, int UNROLL, bool STREAM_LOADS, bool STREAM_STORES>
__global__ void relu(typename Vector<VEC>::type* __restrict__ y, const typename Vector<VEC>::type* __restrict__ x, long long vectors) {
  const long long first = (long long)blockIdx.x * blockDim.x * UNROLL + threadIdx.x;
  typename Vector<VEC>::type held[UNROLL];
#pragma unroll
  for (int step = 0; step < UNROLL; step++) {
    const long long i = first + step * blockDim.x;
    if (i < vectors) held[step] = STREAM_LOADS ? __ldcs(x + i) : x[i];
  }
#pragma unroll
  for (int step = 0; step < UNROLL; step++) {
    const long long i = first + step * blockDim.x;
    if (i >= vectors) return;
    if (STREAM_STORES) __stcs(y + i, rectify(held[step]));
    else y[i] = rectify(held[step]);
  }
}

// The last elements, which fill no vector.
__global__ void relu_tail(float* y, const float* x, long long start, long long n) {
  const long long i = start + threadIdx.x;
  if (i < n) y[i] = rectify(x[i]);
}
