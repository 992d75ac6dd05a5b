#define TILE 16

extern "C" __global__ void product(float* c, const float* a, const float* b, int n) {
  __shared__ float left[TILE][TILE], right[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y;
  int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  float sum = 0;
  for (int start = 0; start < n; start += TILE) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

extern "C" __global__ void count(unsigned long long* blocks) {
  if (threadIdx.x == 0) atomicAdd(blocks, 1);
}

// groupProduct is the same product with wgmma, for f16 matrices with b transposed. A block of 128 threads makes 64 by 64 of c.
extern "C" __global__ void groupProduct(float* c, const uint4* a, const uint4* b, int n) {
  __shared__ alignas(1024) uint4 tiles[2][64 * 8];
  const int t = threadIdx.x, row = blockIdx.y * 64, column = blockIdx.x * 64;
  float d[32] = {};
  for (int start = 0; start < n / 8; start += 8) {
    for (int i = t; i < 64 * 8; i += 128) {
      tiles[0][i ^ i / 8 % 8] = a[(row + i / 8) * n / 8 + start + i % 8];
      tiles[1][i ^ i / 8 % 8] = b[(column + i / 8) * n / 8 + start + i % 8];
    }
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int k = 0; k < 8; k += 2) {
      auto descriptor = [&](int tile) { return (__cvta_generic_to_shared(tiles[tile] + k) & 0x3ffff) >> 4 | 64ull << 32 | 1ull << 62; };
#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
      asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                   "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, %32, %33, 1, 1, 1, 0, 0;"
                   : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28) : "l"(descriptor(0)), "l"(descriptor(1)));
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    for (float& sum : d) asm volatile("" : "+f"(sum));
    __syncthreads();
  }
  for (int i = 0; i < 32; i++) c[(row + t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8) * n + column + i / 4 * 8 + t % 4 * 2 + i % 2] = d[i];
}
