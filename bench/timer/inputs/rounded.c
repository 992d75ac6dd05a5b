// A libcuda.so.1 whose event clock moves in steps of 1.024 µs, as an A100's does. All else is the real driver's.
#include <cuda.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name)*)dlsym(RTLD_NEXT, #name))
#define STEP_MS 1.024e-3

// Times count from the first event of a batch, since a float cannot resolve a longer span. The host starts a batch at any phase of the clock.
static CUevent first;
static double phase;
static int batch_has_ended = 1;

CUresult cuEventRecord(CUevent event, CUstream stream) {
  static __typeof__(cuEventRecord)* real;
  if (!real) real = REAL(cuEventRecord), srand48(getpid());
  if (batch_has_ended) first = event, phase = drand48(), batch_has_ended = 0;
  return real(event, stream);
}

#undef cuEventElapsedTime  // CUDA 13 gives the name to its successor
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  static __typeof__(cuEventElapsedTime)* real;
  if (!real) real = REAL(cuEventElapsedTime);
  float from = 0, to = 0;
  CUresult status = real(&from, first, start);
  if (!status) status = real(&to, first, end);
  batch_has_ended = 1;
  *milliseconds = (floor(to / STEP_MS + phase) - floor(from / STEP_MS + phase)) * STEP_MS;
  return status;
}
