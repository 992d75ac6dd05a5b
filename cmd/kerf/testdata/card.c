// A driver for cards that are not there. It is compiled against NVIDIA's cuda.h, so it takes its arguments as the real
// one does. It knows the kernels of one spec, which copies x to y, and logs the calls that move data to $CARD_LOG.
//
// $LACKS lists the attributes that the cards lack, and $FREE is their free memory. With -DOLD it is from before CUDA 12.2.
#include <cuda.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum kind { UNUSED, DEVICE, PINNED, MAPPED, MANAGED };
static const char* const kinds[] = {"pageable", "device", "pinned", "mapped", "managed"};
static const char* const attachments[] = {[CU_MEM_ATTACH_GLOBAL] = "global", [CU_MEM_ATTACH_HOST] = "host"};

// A kernel's address for mapped memory differs from the host's, as it may on a card.
#define MAPPED_BIT (1ull << 62)
#define HOST(p) ((char*)((p) & ~MAPPED_BIT))
#define BLOCKS 64

static struct block {
  enum kind kind;
  char* start;
  size_t bytes;
  int number;  // among the live blocks of its kind
  unsigned attachment;
} blocks[BLOCKS];

static CUstream latest;
static unsigned latest_flags;
static volatile unsigned* gate;
static unsigned ticket;

static int lacks(const char* what) { return getenv("LACKS") && strstr(getenv("LACKS"), what); }

static CUresult say(CUstream stream, const char* format, ...) {
  FILE* log = fopen(getenv("CARD_LOG"), "a");
  va_list args;
  va_start(args, format);
  vfprintf(log, format, args);
  va_end(args);
  if (stream && stream != latest) fputs(", on another stream", log);
  if (!stream && latest_flags == CU_STREAM_NON_BLOCKING) fputs(", which the stream does not wait for", log);
  fputs(gate && *gate != ticket ? ", held\n" : "\n", log);
  fclose(log);
  return CUDA_SUCCESS;
}

static struct block* find(const void* p) {
  static struct block pageable;
  for (struct block* b = blocks; b < blocks + BLOCKS; b++)
    if (b->kind && (const char*)p >= b->start && (const char*)p < b->start + b->bytes) return b;
  return &pageable;
}

// Kernels can touch mapped and managed memory, so it matters where in it an address lies.
static const char* name(const void* p) {
  static char names[4][32];
  static int next;
  const struct block* b = find(p);
  char* text = names[next++ % 4];
  if (b->kind < MAPPED) return kinds[b->kind];
  sprintf(text, "%s%d+%td", kinds[b->kind], b->number, (const char*)p - b->start);
  return text;
}

static char* take(enum kind kind, size_t bytes, unsigned attachment) {
  struct block* slot = blocks;
  int number = 0;
  for (struct block* b = blocks; b < blocks + BLOCKS; b++) number += b->kind == kind && b->bytes > sizeof *gate;
  while (slot->kind) slot++;
  *slot = (struct block){kind, mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), bytes, number, attachment};
  return slot->start;
}

static CUresult give_back(void* p, int is_host) {
  struct block* b = find(p);
  if (b->start != p || is_host != (b->kind == PINNED || b->kind == MAPPED)) return CUDA_ERROR_INVALID_VALUE;
  if (b->kind != DEVICE) say(latest, "free %s", name(p));
  b->kind = UNUSED;
  return munmap(p, b->bytes);
}

// Without concurrent access, the CPU crashes if it touches managed memory that a running kernel could.
static void set_running(int running) {
  for (struct block* b = blocks; b < blocks + BLOCKS && lacks("concurrent"); b++)
    if (b->kind == MANAGED && (!running || b->attachment == CU_MEM_ATTACH_GLOBAL)) mprotect(b->start, b->bytes, running ? PROT_NONE : PROT_READ | PROT_WRITE);
}

// kerf memory must leave the number of queues as a user's program has it.
CUresult cuInit(unsigned flags) { return flags || getenv("CUDA_DEVICE_MAX_CONNECTIONS"); }
CUresult cuDriverGetVersion(int* version) { return *version = 99000, CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 3, CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* text, int size, CUdevice device) { return snprintf(text, size, "Stand-in %d", device), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) { return *bytes = 1 << 30, CUDA_SUCCESS; }
CUresult cuMemGetInfo(size_t* free, size_t* total) { return *free = getenv("FREE") ? atol(getenv("FREE")) : 1 << 30, CUDA_SUCCESS; }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent stop) { return *ms = 1, CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = 9; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
    case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY: *value = !lacks("mapped"); break;
    case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY: *value = !lacks("managed"); break;
    case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS: *value = !lacks("concurrent"); break;
    default: *value = 1024;
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) { return *stream = latest = malloc(1), latest_flags = flags, CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { return set_running(0), say(stream, "wait"); }

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags) {
  say(stream, "close the gate");
  return gate = (unsigned*)HOST(word), ticket = value, flags != CU_STREAM_WAIT_VALUE_GEQ;
}

CUresult cuMemAlloc(CUdeviceptr* p, size_t bytes) { return *p = (CUdeviceptr)take(DEVICE, bytes, 0), CUDA_SUCCESS; }
CUresult cuMemFree(CUdeviceptr p) { return give_back((void*)p, 0); }
CUresult cuMemFreeHost(void* p) { return give_back(p, 1); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* p, void* host, unsigned flags) { return *p = (CUdeviceptr)host | MAPPED_BIT, flags || find(host)->kind != MAPPED; }

CUresult cuMemHostAlloc(void** p, size_t bytes, unsigned flags) {
  if (lacks("pinned") && bytes > sizeof *gate) return CUDA_ERROR_OUT_OF_MEMORY;
  *p = take(flags == CU_MEMHOSTALLOC_DEVICEMAP ? MAPPED : PINNED, bytes, 0);
  return flags & ~CU_MEMHOSTALLOC_DEVICEMAP || (bytes > sizeof *gate && say(latest, "allocate %zu %s", bytes, kinds[find(*p)->kind]));
}

CUresult cuMemAllocManaged(CUdeviceptr* p, size_t bytes, unsigned flags) {
  *p = (CUdeviceptr)take(MANAGED, bytes, flags);
  return say(latest, "allocate %zu managed, attached to %s", bytes, attachments[flags]);
}

CUresult cuStreamAttachMemAsync(CUstream stream, CUdeviceptr p, size_t length, unsigned flags) {
  struct block* b = find((void*)p);
  if (b->kind != MANAGED || b->start != (char*)p || (length && length != b->bytes)) return CUDA_ERROR_INVALID_VALUE;
  b->attachment = flags;
  return say(stream, "attach %s to %s", name(b->start), attachments[flags]);
}

static CUresult prefetch(CUdeviceptr p, size_t bytes, int to_host, int device, CUstream stream) {
  if (lacks("concurrent")) return CUDA_ERROR_INVALID_DEVICE;
  return say(stream, to_host ? "prefetch %zu at %s to host" : "prefetch %zu at %s to device %d", bytes, name((void*)p), device);
}

#ifdef OLD
#undef cuMemPrefetchAsync  // CUDA 13 gives the name to its successor
CUresult cuMemPrefetchAsync(CUdeviceptr p, size_t bytes, CUdevice to, CUstream stream) { return prefetch(p, bytes, to == CU_DEVICE_CPU, to, stream); }
#else
CUresult cuMemPrefetchAsync_v2(CUdeviceptr p, size_t bytes, CUmemLocation to, unsigned flags, CUstream stream) {
  if (flags || (to.type != CU_MEM_LOCATION_TYPE_HOST && to.type != CU_MEM_LOCATION_TYPE_DEVICE)) return CUDA_ERROR_INVALID_VALUE;
  return prefetch(p, bytes, to.type == CU_MEM_LOCATION_TYPE_HOST, to.id, stream);
}
#endif

static CUresult copy(void* to, const void* from, size_t bytes, CUstream stream) {
  memcpy(to, from, bytes);
  return say(stream, "%s %zu from %s to %s", stream ? "queue" : "copy", bytes, name(from), name(to));
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) { return copy((void*)to, from, bytes, 0); }
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) { return copy(to, (void*)from, bytes, 0); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) { return copy((void*)to, from, bytes, stream); }
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) { return copy(to, (void*)from, bytes, stream); }
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) { return copy((void*)to, (void*)from, bytes, stream); }
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream) { return memset(HOST(to), value, bytes), CUDA_SUCCESS; }

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) { return *function = (CUfunction)strdup(symbol), CUDA_SUCCESS; }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0, CUDA_SUCCESS;
}

static int is_reachable(CUdeviceptr p) {
  const struct block* b = find(HOST(p));
  return b->kind == DEVICE || (b->kind == MAPPED && p & MAPPED_BIT) || (b->kind == MANAGED && b->attachment == CU_MEM_ATTACH_GLOBAL);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** args, void** extra) {
#define IS(kernel) (strcmp((const char*)function, kernel) == 0)
#define ARG(i) (*(unsigned long long*)args[i])
#define DATA(i) HOST(ARG(i))
  const size_t bytes = 4096;  // of x and of y
  set_running(0);
  if (IS("pass")) {
    if (!is_reachable(ARG(0)) || !is_reachable(ARG(1))) return CUDA_ERROR_ILLEGAL_ADDRESS;
    memcpy(DATA(0), DATA(1), bytes);
    say(config->hStream, "launch on %s and %s", name(DATA(1)), name(DATA(0)));
  } else if (!IS("kerf_idle")) {
    say(config->hStream, "tool on %s", name(DATA(0)));
  }
  if (IS("kerf_fill")) memset(DATA(0), ARG(6) % 128, bytes);
  if (IS("kerf_paint")) memset(DATA(0), 0xF5, bytes);
  if (IS("kerf_expect_1")) memcpy(DATA(0), DATA(4), bytes);
  // The first word of a tool's result counts the elements that are checked, or wrong.
  if (IS("kerf_survey")) *DATA(6) = 1;
  if (IS("kerf_check")) *DATA(9) = memcmp(DATA(0), DATA(1), bytes) != 0;
  if (IS("kerf_differ")) *DATA(5) = memcmp(DATA(0), DATA(1), bytes) != 0;
  set_running(1);
  return CUDA_SUCCESS;
}
