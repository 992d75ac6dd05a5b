// Correct kernels that a careless detector would report. Each of 64 threads must leave 60.

// The compiler loads all eight, and selects afterwards.
KERNEL(guardedSum) {
  __shared__ int parts[8];
  int n = in[3], sum = 0;
  if (T < n) parts[T] = 10 * in[T + 1];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < 8; i++)
    if (i < n) sum += parts[i];
  out[T] = sum;
}

// Every thread loads own, while thread 0 writes it.
KERNEL(selectedByOneThread) {
  __shared__ int own, maybe;
  int n = in[3];
  if (T == 0) own = in[60];
  int v = T == 0 ? own : 60;
  if (n > 3 && T == 0) maybe = n;
  __syncthreads();
  out[T] = v + (n > 3 ? maybe : 0);
}

KERNEL(shortCircuit) {
  __shared__ int limit;
  int n = in[3], extra = in[60];
  if (n > 3 && T == 0) limit = n;
  __syncthreads();
  if (n <= 3 || limit > T) out[T] = extra;
}

KERNEL(hoistedFromALoop) {
  __shared__ int bonus;
  int n = in[3], sum = 0;
  if (n > 3 && T == 0) bonus = n;
  __syncthreads();
#pragma unroll 1
  for (int i = 0; i < n; i++) sum += in[i] > 100 ? in[bonus] : 20;
  out[T] = sum;
}

// The compiler makes one store of the two.
KERNEL(earlyReturnWithAStore) {
  __shared__ int tile[64];
  if (T >= in[40]) {
    out[T] = 60;
    return;
  }
  tile[T] = in[60];
  __syncthreads();
  out[T] = tile[39 - T];
}

struct Padded {
  char tag;
  alignas(16) int value;
};

KERNEL(structWithPadding) {
  __shared__ Padded items[64];
  items[T].tag = 1;
  items[T].value = in[59];
  __syncthreads();
  Padded copy = items[63 - T];
  out[T] = copy.tag + copy.value;
}

KERNEL(threeOfFour) {
  __shared__ int4 points[64];
  points[T].x = points[T].y = points[T].z = in[20];
  __syncthreads();
  int4 p = points[63 - T];
  out[T] = p.x + p.y + p.z;
}

KERNEL(sumOfWarps) {
  __shared__ int perWarp[32];
  if (T % 32 == 0) perWarp[T / 32] = in[30];
  __syncthreads();
  out[T] = __reduce_add_sync(~0u, T % 32 < blockDim.x / 32 ? perWarp[T % 32] : 0);
}

KERNEL(doubleBuffer) {
  __shared__ int stages[2][64];
  stages[0][T] = in[56];
  for (int step = 0; step < in[4]; step++) {
    __syncthreads();
    stages[1 - step % 2][T] = stages[step % 2][63 - T] + 1;
  }
  out[T] = stages[0][T];
}

KERNEL(manyReadsBeforeOneBarrier) {
  __shared__ int tile[64];
  tile[T] = in[60];
  __syncthreads();
  int largest = 0;
  for (int i = 0; i < 3 * in[700]; i++) largest = max(largest, tile[(T + i) % 64]);
  __syncthreads();
  tile[T] = largest;
  __syncthreads();
  out[T] = tile[63 - T];
}

KERNEL(sameCopyFromAll) {
  __shared__ int one;
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"((int)__cvta_generic_to_shared(&one)), "l"(in + 60) : "memory");
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  out[T] = one;
}
