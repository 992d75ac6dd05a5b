// Kernels that move one box of a tensor map. out and in have 64 KiB each.
struct alignas(64) Map { char opaque[128]; };
struct Box { int rank, corner[5], offset, bytes, operation; };

constexpr int tileWords = 4096, bufferWords = 16384;
__shared__ alignas(1024) unsigned tile[tileWords];

__device__ unsigned address(const void* p) { return __cvta_generic_to_shared(p); }

#define IN_EACH_RANK(before, after, ...) \
  switch (box.rank) { \
    case 1: asm volatile(before(1d) "{%0}" after ::CORNER, __VA_ARGS__ : "memory"); break; \
    case 2: asm volatile(before(2d) "{%0, %1}" after ::CORNER, __VA_ARGS__ : "memory"); break; \
    case 3: asm volatile(before(3d) "{%0, %1, %2}" after ::CORNER, __VA_ARGS__ : "memory"); break; \
    case 4: asm volatile(before(4d) "{%0, %1, %2, %3}" after ::CORNER, __VA_ARGS__ : "memory"); break; \
    case 5: asm volatile(before(5d) "{%0, %1, %2, %3, %4}" after ::CORNER, __VA_ARGS__ : "memory"); break; \
  }
#define CORNER "r"(box.corner[0]), "r"(box.corner[1]), "r"(box.corner[2]), "r"(box.corner[3]), "r"(box.corner[4])

// loadBox shows the tile after the copy, and then whether the mbarrier got its bytes.
__device__ void loadBox(unsigned* out, const Map* map, const Box& box) {
  __shared__ unsigned long long arrival;
  for (int i = threadIdx.x; i < tileWords; i += blockDim.x) tile[i] = 0xabababab;
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(address(&arrival)));
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(address(&arrival)), "r"(box.bytes));
#define LOAD(rank) "cp.async.bulk.tensor." #rank ".shared::cluster.global.mbarrier::complete_tx::bytes [%5], [%6, "
    IN_EACH_RANK(LOAD, "], [%7];", "r"(address(tile) + box.offset), "l"(map), "r"(address(&arrival)))
  }
  int done = 0;
  for (long long start = clock64(); !done && clock64() - start < 200000000;)
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }" : "=r"(done) : "r"(address(&arrival)) : "memory");
  for (int i = threadIdx.x; i < tileWords; i += blockDim.x) out[i] = tile[i];
  if (threadIdx.x == 0) out[tileWords] = done;
}

extern "C" __global__ void load(unsigned* out, const unsigned* in, const __grid_constant__ Map map, Box box) { loadBox(out, &map, box); }

// rebuilt makes a copy of the map describe f32 rows of 100, 400 bytes apart, from the start of in on. It keeps that at the end of out.
extern "C" __global__ void rebuilt(unsigned* out, const unsigned* in, const __grid_constant__ Map map, Box box) {
  __shared__ alignas(128) unsigned draft[32];
  unsigned* published = out + bufferWords - 32;
  if (threadIdx.x < 32) {
    draft[threadIdx.x] = ((const unsigned*)&map)[threadIdx.x];
    __syncwarp();
#define REPLACE(field, type, operands, ...) asm volatile("tensormap.replace.tile." #field ".shared::cta.b1024." #type " [%0], " operands ";" ::"r"(address(draft)), ##__VA_ARGS__ : "memory")
    if (threadIdx.x == 0) {
      REPLACE(global_address, b64, "%1", "l"(in + 64));
      REPLACE(rank, b32, "1");
      REPLACE(elemtype, b32, "7");
      REPLACE(global_dim, b32, "0, 100");
      REPLACE(global_dim, b32, "1, 20");
      REPLACE(global_stride, b64, "0, %1", "l"(400ull));
      REPLACE(box_dim, b32, "0, 16");
      REPLACE(box_dim, b32, "1, 12");
      REPLACE(element_stride, b32, "1, 2");
      REPLACE(swizzle_mode, b32, "2");
      REPLACE(interleave_layout, b32, "0");
      REPLACE(fill_mode, b32, "1");
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%0], [%1], 128;" ::"l"(published), "r"(address(draft)) : "memory");
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(published) : "memory");
  }
  loadBox(out, (const Map*)published, box);
  __syncthreads();
  if (threadIdx.x < 32) published[threadIdx.x] = 0; // its bytes are opaque
}

// store starts out as a copy of in, and then stores or reduces a tile into it.
extern "C" __global__ void store(unsigned* out, const unsigned* in, const __grid_constant__ Map map, Box box) {
  for (int i = threadIdx.x; i < bufferWords; i += blockDim.x) out[i] = in[i];
  for (int i = threadIdx.x; i < tileWords; i += blockDim.x) tile[i] = in[bufferWords - tileWords + i];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  if (threadIdx.x > 0) return;
#define STORE(rank) "cp.async.bulk.tensor." #rank ".global.shared::cta.bulk_group [%6, "
#define REDUCE(rank, operation) "cp.reduce.async.bulk.tensor." #rank ".global.shared::cta." #operation ".bulk_group [%6, "
#define ADD(rank) REDUCE(rank, add)
#define MIN(rank) REDUCE(rank, min)
#define MAX(rank) REDUCE(rank, max)
#define INC(rank) REDUCE(rank, inc)
#define DEC(rank) REDUCE(rank, dec)
#define AND(rank) REDUCE(rank, and)
#define OR(rank) REDUCE(rank, or)
#define XOR(rank) REDUCE(rank, xor)
#define CASE(number, before) case number: IN_EACH_RANK(before, "], [%5];", "r"(address(tile) + box.offset), "l"(&map)) break;
  switch (box.operation) { CASE(0, STORE) CASE(1, ADD) CASE(2, MIN) CASE(3, MAX) CASE(4, INC) CASE(5, DEC) CASE(6, AND) CASE(7, OR) CASE(8, XOR) }
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}
