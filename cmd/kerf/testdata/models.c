// A driver and an NVML for the card that $CARD names. Kernels do nothing, and only move a modelled clock on.
// One whose name has "work" takes as many nanoseconds as its first argument says.
//
// $DRIVER is the driver's release, $SEED that of the noise, and with $NO_GATE a stream cannot wait for a word.
// With $THROTTLE, work takes a tenth longer once the card has been busy for 50 ms, until two readings of NVML find it idle.
#include <cuda.h>
#include <cuda_occupancy.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum nvml { WHOLE, SLICE, NONE };

static const struct card {
  const char *key, *name;
  int cc, sms, threads, shared_kib, mhz, memory_mhz, bus, l2_mib;
  int boost_mhz, step_ns, gbps, f16_per_clock;  // what it really does
  enum nvml nvml;
} cards[] = {
    {"V100", "Tesla V100-SXM2-16GB", 70, 80, 2048, 96, 1530, 877, 4096, 6, 1530, 1024, 820, 1024, WHOLE},
    {"T4", "Tesla T4", 75, 40, 1024, 64, 1590, 5001, 256, 4, 1590, 1024, 250, 1024, WHOLE},
    {"A100", "NVIDIA A100-SXM4-40GB", 80, 108, 2048, 164, 1410, 1215, 5120, 40, 1410, 1024, 1400, 2048, WHOLE},
    {"MIG", "NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80, 14, 2048, 164, 1410, 1215, 640, 5, 1410, 1024, 175, 2048, SLICE},
    {"Orin", "Orin", 87, 16, 1536, 164, 1300, 1300, 128, 4, 1300, 32, 170, 1024, NONE},
    {"4090", "NVIDIA GeForce RTX 4090", 89, 128, 1536, 100, 2520, 10501, 384, 72, 2730, 1024, 920, 512, WHOLE},
    {"B200", "NVIDIA B200", 100, 148, 2048, 228, 1965, 3996, 7680, 126, 1965, 32, 6500, 2048, WHOLE},
};

static long setting(const char* name, long otherwise) { return getenv(name) ? atol(getenv(name)) : otherwise; }

static const struct card* card(void) {
  const struct card* c = cards;
  while (strcmp(c->key, getenv("CARD"))) c++;
  return c;
}

static double now, busy, *recording;  // nanoseconds
static volatile double millijoules;
static int idle_readings;

static int throttled(void) { return setting("THROTTLE", 0) && busy > 50e6; }

static CUresult spend(double nanoseconds) {
  if (recording) return *recording += nanoseconds, CUDA_SUCCESS;
  return now += nanoseconds + 20 * (drand48() - 0.5), CUDA_SUCCESS;
}

// A graph is a time and then an energy. Short work draws 600 W, and longer work 300.
static void use_energy(double nanoseconds) { *(recording ? recording + 1 : &millijoules) += nanoseconds * (nanoseconds <= 1e5 ? 600 : 300) / 1e6; }

CUresult cuInit(unsigned flags) { return srand48(setting("SEED", 1)), flags; }
CUresult cuDriverGetVersion(int* version) { return *version = setting("DRIVER", 13000), CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int* count) { return *count = 1, CUDA_SUCCESS; }
CUresult cuDeviceGetName(char* text, int size, CUdevice device) { return snprintf(text, size, "%s", card()->name), device; }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) { return *bytes = 16ull << 30, device; }
CUresult cuMemGetInfo(size_t* free, size_t* total) { return (void)total, *free = 16ull << 30, CUDA_SUCCESS; }

static int reserved_shared(void) { return card()->cc < 80 ? 0 : 1024; }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const struct card* c = card();
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = c->cc / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = c->cc % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = c->sms; break;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: *value = c->threads; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: *value = c->shared_kib << 10; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = (c->shared_kib << 10) - reserved_shared(); break;
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *value = 1000 * c->mhz; break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: *value = 1000 * c->memory_mhz; break;
    case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: *value = c->bus; break;
    case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: *value = c->l2_mib << 20; break;
    case CU_DEVICE_ATTRIBUTE_INTEGRATED: *value = c->nvml == NONE; break;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: *value = 0x7FFFFFFF; break;
    default: *value = 1024;
  }
  return device;
}

// Only copies reach the card's memory, so kerf's checks find nothing amiss.
CUresult cuMemAlloc(CUdeviceptr* p, size_t bytes) {
  return *p = (CUdeviceptr)mmap(0, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0), CUDA_SUCCESS;
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) { return (void)stream, memcpy((void*)to, from, bytes), CUDA_SUCCESS; }
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) { return (void)stream, memcpy((void*)to, (void*)from, bytes), CUDA_SUCCESS; }
CUresult cuMemHostAlloc(void** p, size_t bytes, unsigned flags) { return (void)flags, *p = calloc(bytes, 1), CUDA_SUCCESS; }
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) { return (void)stream, memcpy(to, (void*)from, bytes), CUDA_SUCCESS; }
CUresult cuModuleGetGlobal(CUdeviceptr* p, size_t* bytes, CUmodule module, const char* name) { return (void)module, (void)name, cuMemAlloc(p, *bytes = 1 << 20); }

// A cubin must be for this card, and of no later CUDA than the driver: release 13 has the second layout for every card.
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const unsigned char* header = image;
  *module = malloc(1);
  if (header[0] != 0x7F) return CUDA_SUCCESS;
  const int second_layout = header[8] >= 8;
  if (second_layout && setting("DRIVER", 13000) < 12080) return CUDA_ERROR_INVALID_IMAGE;
  return header[48 + second_layout] == card()->cc ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* symbol) { return (void)module, *function = (CUfunction)strdup(symbol), CUDA_SUCCESS; }

#define REGISTERS 40

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : attribute == CU_FUNC_ATTRIBUTE_NUM_REGS ? REGISTERS : 0;
  if (attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES && strstr((const char*)function, "spilling")) *value = 2048;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads, size_t shared) {
  const struct card* c = card();
  const cudaOccDeviceProp device = {c->cc / 10, c->cc % 10, 1024, c->threads, 65536, 65536, 32, 48 << 10, c->shared_kib << 10, c->sms, (c->shared_kib << 10) - reserved_shared(), reserved_shared()};
  const cudaOccFuncAttributes kernel = {.maxThreadsPerBlock = 1024, .numRegs = REGISTERS};
  const cudaOccDeviceState state = {CACHE_PREFER_NONE, SHAREDMEM_CARVEOUT_DEFAULT};
  cudaOccResult found = {0};
  const int failed = cudaOccMaxActiveBlocksPerMultiprocessor(&found, &device, &kernel, &state, threads, shared);
  return (void)function, *blocks = found.activeBlocksPerMultiprocessor, failed;
}

// The stream's wait ends on a step of the clock, which is the worst case for averaging. A kernel that waits ends at any time.
CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr word, cuuint32_t value, unsigned flags) {
  (void)stream, (void)word, (void)value, (void)flags;
  return now = ceil(now / card()->step_ns) * card()->step_ns, setting("NO_GATE", 0) ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** args, void** extra) {
#define IS(kernel) (strcmp((const char*)function, kernel) == 0)
  const struct card* c = card();
  const double threads = (double)config->gridDimX * config->blockDimX, cycles_per_ns = c->sms * c->boost_mhz / 1e3;
  (void)extra, idle_readings = 0;
  if (strstr((const char*)function, "work")) use_energy(*(int*)args[0]);
  if (strstr((const char*)function, "work")) return busy += *(int*)args[0], spend(*(int*)args[0] * (throttled() ? 1.1 : 1));
  if (IS("gate")) return spend(5000 * drand48());
  if (IS("kerf_idle")) return spend(700);
  if (IS("kerf_flush")) return spend(30 * 1024 - 700);
  if (IS("kerf_dram")) return spend(32 * threads / c->gbps);
  if (IS("kerf_f16")) return spend(threads * *(int*)args[2] * 64 * 128 / c->f16_per_clock / cycles_per_ns);
  return spend(100000);
}

// kerf reads NVML again only after some real time, so a card that may throttle takes as long as its work.
CUresult cuStreamSynchronize(CUstream stream) {
  static double awaited;
  if (setting("THROTTLE", 0)) usleep((now - awaited) / 1e3);
  return (void)stream, awaited = now, CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned flags) { return *event = calloc(1, sizeof now), flags; }

CUresult cuEventRecord(CUevent event, CUstream stream) {
  spend(1500);
  *(double*)event = floor(now / card()->step_ns) * card()->step_ns;
  // As in recordings of GeForce cards, some readings are a little short of a step.
  if (strstr(card()->name, "GeForce") && drand48() < 0.08) *(double*)event += 32 * (1 + lrand48() % 4);
  return (void)stream, CUDA_SUCCESS;
}

#undef cuEventElapsedTime  // CUDA 13 gives the name to its successor
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) { return *ms = (*(double*)end - *(double*)start) / 1e6, CUDA_SUCCESS; }

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode) { return (void)stream, (void)mode, recording = calloc(2, sizeof now), CUDA_SUCCESS; }
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) { return (void)stream, *graph = (CUgraph)recording, recording = NULL, CUDA_SUCCESS; }
CUresult cuGraphInstantiateWithFlags(CUgraphExec* runnable, CUgraph graph, unsigned long long flags) { return *runnable = (CUgraphExec)graph, flags; }
CUresult cuGraphLaunch(CUgraphExec graph, CUstream stream) { return (void)stream, millijoules += ((double*)graph)[1], spend(*(double*)graph + 900); }

enum { NVML_NOT_SUPPORTED = 3, NVML_NOT_FOUND = 6, NVML_POWER_CAP = 4 };

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, long* handle) {
  if (card()->nvml == NONE) return NVML_NOT_SUPPORTED;
  return *handle = card()->nvml, strncmp(uuid, card()->nvml == SLICE ? "MIG-" : "GPU-", 4) ? NVML_NOT_FOUND : 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(long slice, long* whole) { return *whole = WHOLE, slice != SLICE; }

int nvmlDeviceGetClockInfo(long handle, int which, unsigned* mhz) {
  if (handle != WHOLE || which != 1) return NVML_NOT_SUPPORTED;
  if (++idle_readings > 2) busy = 0;
  return *mhz = card()->boost_mhz * (throttled() ? 0.85 : 1), 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(long handle, unsigned long long* reasons) { return *reasons = throttled() ? NVML_POWER_CAP : 0, handle; }
int nvmlDeviceGetComputeRunningProcesses_v3(void) { return 0; }
int nvmlDeviceGetTotalEnergyConsumption(long handle, unsigned long long* used) { return *used = millijoules, handle; }
