// Runs for a known time, by the card's nanosecond clock.
__device__ unsigned long long now() {
  unsigned long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

__global__ void spin(int* done, unsigned long long nanoseconds) {
  for (const unsigned long long end = now() + nanoseconds; now() < end;) {}
  *done = 1;
}
