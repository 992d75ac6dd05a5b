// Each thread makes a record, which its neighbour reads. The mistake sets one field only for odd values.
#include "hopper.cuh"

struct Record {
  int value, weight;
};

KERNEL weigh(int* y, const int* x) {
  __shared__ Record* records[32];
  const int t = threadIdx.x;
  Record* mine = records[t] = (Record*)malloc(sizeof(Record));
  mine->value = x[t];
  if (x[t] % 2) mine->weight = 3;
  else if (!MISTAKE) mine->weight = 1;
  __syncthreads();
  y[t] = records[t ^ 1]->value * records[t ^ 1]->weight;  // here
  __syncthreads();
  free(mine);
}
