// Control flow, calls and printf.

KERNEL(collatz, 3, 100) {
  unsigned long long n = in[I] % 1000 + 1;
  for (; n != 1; out[I]++) n = n % 2 ? 3 * n + 1 : n / 2;
}

KERNEL(nestedExits, 2, 96) {
  unsigned sum = 0;
  for (int i = 0; i < 9; i++) {
    if (in[I] >> i & 1) continue;
    for (int j = 0; j < in[I + i] % 7; j++) {
      if (in[j + T] % 5 == 0) break;
      if (in[j + I] % 61 == 0) goto done;
      if (in[j + I] % 67 == 0) return;
      sum = sum * 31 + j;
    }
  }
  sum += 1000;
done:
  out[I] = sum;
}

KERNEL(intoTheMiddleOfALoop, 1, 64) {
  unsigned n = in[T] % 9, sum = 1;
  if (in[T + 64] & 1) goto middle;
  do {
    sum = sum * 3 + in[n];
  middle:
    sum ^= sum >> 3;
  } while (n-- > 0);
  out[T] = sum;
}

KERNEL(denseSwitch, 1, 128) {
  unsigned x = in[T];
  switch (x % 12) {
    case 0: x += in[1];
    case 1: x *= 3; break;
    case 2: x = __popc(x); break;
    case 3: x = __brev(x); break;
    case 4: return;
    case 5: x /= in[2] % 100 + 1; break;
    case 6: x = __clz(x);
    case 7: x <<= 3; break;
    case 8: x = in[x % 100]; break;
    case 9: x = ~x; break;
  }
  out[T] = x;
}

KERNEL(wideIntegers, 1, 64) {
  unsigned __int128 a = ((const unsigned __int128*)in)[T], b = ((const unsigned __int128*)in)[T + 64] >> T;
  unsigned __int128* results = (unsigned __int128*)out + 4 * T;
  results[0] = a * b + a;
  results[1] = a / b;
  results[2] = (__int128)a % (__int128)b;
  results[3] = (a << T) - b;
}

KERNEL(videoIntrinsics, 1, 128) {
  unsigned a = in[T], b = in[T + 128], *o = out + 16 * T;
  o[0] = __vadd4(a, b), o[1] = __vsubss4(a, b), o[2] = __vcmpgtu4(a, b), o[3] = __vmaxs4(a, b);
  o[4] = __vabsdiffu4(a, b), o[5] = __vsadu4(a, b), o[6] = __vavgs2(a, b), o[7] = __vminu2(a, b);
  o[8] = __vabsdiffs4(a, b), o[9] = __vsads4(a, b), o[10] = __vabsdiffs2(a, b), o[11] = __vsadu2(a, b);
  o[12] = __vaddus2(a, b), o[13] = __viaddmax_s32(a, b, T), o[14] = __hadd((int)a, (int)b), o[15] = __vabsss4(a);
}

__device__ __noinline__ unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ void climb(unsigned* below, unsigned depth) {
  unsigned own[3] = {below[0] + 1, below[1] * 3, depth};
  if (depth > 0) climb(own, depth - 1);
  below[depth % 3] += own[0] ^ own[1] ^ own[2];
}

KERNEL(recursion, 2, 48) {
  unsigned start[3] = {in[I], T, 7};
  climb(start, in[I] % 5);
  out[I] = fibonacci(in[I] % 8) + start[0] + start[1] + start[2];
}

struct Mixed {
  char tag;
  double weight;
  short parts[5];
};

__device__ __noinline__ Mixed blend(Mixed a, float3 b, bool flip, signed char bias) {
  a.parts[a.tag & 3] += bias;
  a.weight = __dadd_rn(a.weight, flip ? b.x : b.z);
  a.tag ^= (int)b.y;
  return a;
}

KERNEL(structsByValue, 1, 64) {
  Mixed m{(char)in[T], (double)in[T + 1], {1, -2, 3, -4, (short)T}};
  m = blend(m, float3{1.5f, (float)T, -2}, in[T] & 4, in[T] >> 8);
  if (T % 3) m = blend(m, float3{4, 5, 6}, false, -1);
  out[T] = m.tag + (unsigned)(m.weight / 2) + m.parts[0] + 3 * m.parts[1] + 5 * m.parts[in[T] % 5];
}

__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned square(unsigned x) { return x * x; }
__device__ unsigned (*operations[])(unsigned) = {twice, square, fibonacci};

struct Shape {
  __device__ virtual unsigned area() const = 0;
};
struct Square : Shape {
  unsigned side;
  __device__ Square(unsigned side) : side(side) {}
  __device__ unsigned area() const override { return side * side; }
};
struct Strip : Shape {
  __device__ unsigned area() const override { return T; }
};

__device__ __noinline__ unsigned measure(const Shape* shape) { return shape->area(); }

KERNEL(functionPointers, 1, 80) {
  Square square(in[T]);
  Strip strip;
  out[T] = operations[in[T] % 3](T % 7) + measure(in[T] & 8 ? (Shape*)&square : &strip);
}

__device__ __noinline__ unsigned sumOfBlock(unsigned x) { return __syncthreads_count(x & 1) + __shfl_xor_sync(~0u, x, 1); }
__device__ __noinline__ void leaveIf(bool condition) {
  if (condition) asm volatile("exit;");
}

KERNEL(barrierAndExitInCalls, 2, 64) {
  out[I] = sumOfBlock(in[I]);
  leaveIf(in[I] % 3 == 0);
  out[I] += 5;
}

KERNEL(printing, 1, 3) {
  printf("thread %d of %u\n", T, blockDim.x);
  __syncthreads();
  if (T > 0) return;
  assert(in[0] != in[1]);
  out[0] = printf("%5d|%-5d|%05d|%+d|% d|%.3d|%x|%#X|%#o|%c|%%\n", -42, 42, -42, 7, 7, 5, in[0], in[1], 8, 'k');
  out[1] = printf("%lld %llu %lx %hd %hu\n", -1LL << 40, ~0ULL, 1UL << 36, (short)-3, (unsigned short)65535);
  printf("%f %.2f %10.3e %E %g %g %g %G %#g %#.0f\n", 1.5f, 2.675, 12345.678, 1e-10, 100000.0, 1e6, 1.0 / 3, 1e-5, 2.0, 3.0);
  printf("%f %5.1f %+f %08.2f %a %.2a\n", __int_as_float(0x7f800000), __int_as_float(0x7fc00000), -0.0, -3.14159, 1.0, 0.3);
  printf("[%s] [%8s] [%-8s] [%.2s] [%*d] %p %p\n", "one", "two", "three", "four", 4, 9, (void*)0x1230, (void*)0);
  out[2] = printf("no arguments\n");
}
