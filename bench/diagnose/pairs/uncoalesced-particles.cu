// Finds the kinetic energy of each particle.

struct Particle {
  float position[3], velocity[3], force[3], colour[4], mass, charge, age;
};

__global__ void sick(float* energy, const Particle* particles, int) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Particle& p = particles[i];
  energy[i] = 0.5f * p.mass * (p.velocity[0] * p.velocity[0] + p.velocity[1] * p.velocity[1] + p.velocity[2] * p.velocity[2]);  // uncoalesced
}

// Each field has an array of its own.
__global__ void cured(float* energy, const float* fields, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float x = fields[3 * n + i], y = fields[4 * n + i], z = fields[5 * n + i], mass = fields[13 * n + i];
  energy[i] = 0.5f * mass * (x * x + y * y + z * z);
}
