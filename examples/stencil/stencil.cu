// A 3 x 3 filter over the inside of an image. Its arguments come as structs.

struct Image {
  float* pixels;
  int2 size;
};

struct Levels {
  bool clamp;
  float gain, range[2];
};

__constant__ float filter[9];

__global__ void stencil(Image out, Image in, Levels levels) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  if (x >= in.size.x - 1 || y >= in.size.y - 1) return;
  float sum = 0;
  for (int tap = 0; tap < 9; tap++) sum += filter[tap] * in.pixels[(y + tap / 3 - 1) * in.size.x + x + tap % 3 - 1];
  sum *= levels.gain;
  out.pixels[y * out.size.x + x] = levels.clamp ? fminf(fmaxf(sum, levels.range[0]), levels.range[1]) : sum;
}
