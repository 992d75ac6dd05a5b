extern "C" __global__ void kerf_checksum(const void* data, long long n, int size, u64* total) {
  u64 sum = 0;
  KERF_FOR_EACH(i, n) sum += kerf_random(load(data, i, size), i);
  add_up(total, sum);
}
