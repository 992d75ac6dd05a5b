// Barriers, warps, locks and flags.

KERNEL(treeReduction, 5, 256) {
  __shared__ unsigned sums[256];
  sums[T] = in[I];
  for (int half = 128; half > 0; half /= 2) {
    __syncthreads();
    if (T < half) sums[T] += sums[T + half];
  }
  if (T == 0) out[blockIdx.x] = sums[0];
}

KERNEL(volatileTail, 5, 64) {
  __shared__ unsigned sums[64];
  sums[T] = in[I];
  __syncthreads();
  if (T >= 32) return;
  volatile unsigned* v = sums;
  for (int half = 32; half > 0; half /= 2) v[T] += v[T + half];
  if (T == 0) out[blockIdx.x] = v[0];
}

KERNEL(syncwarpTranspose, 2, 96) {
  __shared__ unsigned tiles[3][32];
  unsigned *tile = tiles[T / 32], lane = T % 32, x = in[I];
  for (int round = 0; round < 4; round++) {
    tile[lane] = x;
    __syncwarp();
    x += tile[lane % 4 * 8 + lane / 4];
    __syncwarp();
  }
  out[I] = x;
}

KERNEL(earlyReturn, 3, 128) {
  __shared__ unsigned tile[128];
  if (T >= 75) return;
  tile[T] = in[I];
  __syncthreads();
  out[I] = tile[74 - T];
}

KERNEL(sameValueFromAll, 2, 128) {
  __shared__ unsigned found, perWarp[4];
  if (T == 0) found = 0;
  __syncthreads();
  if (in[I] % 16 == 0) found = 1;
  perWarp[T / 32] = __reduce_add_sync(~0u, in[I]);
  __syncthreads();
  out[I] = found + perWarp[T % 4];
}

KERNEL(barrierVotes, 2, 100) {
  out[I] = __syncthreads_count(in[I] & 1) + 1000 * __syncthreads_and(in[I] > 5) + 2000 * __syncthreads_or(T == 99) +
           4000 * __syncthreads_and(T != 40) + 8000 * __syncthreads_or(T > 100);
}

KERNEL(namedBarriers, 2, 96) {
  __shared__ unsigned mailbox[32];
  for (int round = 0; round < 4 && T < 64; round++) {
    if (T < 32) {
      mailbox[T] = in[I + round];
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[I] = out[I] * 7 + mailbox[63 - T];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

KERNEL(divergentShuffles, 1, 48) {
  unsigned x = in[T], odd = __ballot_sync(~0u, x & 1), all = __ballot_sync(~0u, true);
  if (x & 1)
    x += __shfl_sync(odd, x, __ffs(odd) - 1) + __match_any_sync(odd, x % 3);
  else
    x ^= __reduce_max_sync(all & ~odd, x) + __all_sync(all & ~odd, x > 99);
  if (T % 2)
    out[T] = __shfl_xor_sync(all, x * 3, 1);
  else
    out[T + 64] = __shfl_xor_sync(all, x + in[T + 64], 3) / 5;
  out[T + 128] = __shfl_up_sync(0xff << T % 32 / 8 * 8, x, 3, 8);
}

// CUDA leaves the value of an absent lane undefined, but reductions count on it.
KERNEL(absentLanes, 1, 48) {
  unsigned x = in[T];
  for (int distance = 16; distance > 0; distance /= 2) x += __shfl_down_sync(~0u, x, distance);
  out[T] = x;
}

KERNEL(spinLocks, 6, 64) {
  __shared__ unsigned lock, total;
  if (T == 0) lock = total = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {}
  __threadfence_block();
  total += in[I];
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (T >= 3) return;
  while (atomicCAS(out, 0, 1) != 0) __nanosleep(20);
  __threadfence();
  *(volatile unsigned*)(out + 1) += total;
  __threadfence();
  atomicExch(out, 0);
}

KERNEL(eachWaitsForTheNext, 2, 70) {
  __shared__ volatile unsigned turn;
  __shared__ unsigned hash;
  if (T == 0) turn = 69, hash = 1;
  __syncthreads();
  while (turn != T) {}
  __threadfence_block();
  out[I] = hash = hash * 31 + in[I];
  __threadfence_block();
  turn = T - 1;
}

KERNEL(blocksWaitForLaterBlocks, 24, 32) {
  volatile unsigned* chain = out;
  if (T > 0) return;
  while (blockIdx.x < 23 && chain[blockIdx.x + 1] == 0) {}
  chain[blockIdx.x] = chain[blockIdx.x + 1] * 3 + in[I] | 1;
}

KERNEL(lastBlockSums, 30, 64) {
  __shared__ bool last;
  if (T == 0) {
    out[2 + blockIdx.x] = in[I];
    __threadfence();
    last = atomicInc(out, 100) == 29;
  }
  __syncthreads();
  if (last && T < 30) atomicAdd(out + 1, ((volatile unsigned*)out)[2 + T]);
}
