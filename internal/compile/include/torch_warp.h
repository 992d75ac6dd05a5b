// PyTorch's names for a warp's intrinsics, and its older ones for rounding up.
#ifndef KERF_TORCH_WARP_H
#define KERF_TORCH_WARP_H
inline unsigned ACTIVE_MASK() { return __activemask(); }
inline void WARP_SYNC(unsigned lanes = ~0u) { __syncwarp(lanes); }
inline unsigned WARP_BALLOT(int vote, unsigned lanes = ~0u) { return __ballot_sync(lanes, vote); }
template <class T> T WARP_SHFL(T x, int from, int width = warpSize, unsigned lanes = ~0u) { return __shfl_sync(lanes, x, from, width); }
template <class T> T WARP_SHFL_XOR(T x, int bits, int width = warpSize, unsigned lanes = ~0u) { return __shfl_xor_sync(lanes, x, bits, width); }
template <class T> T WARP_SHFL_UP(T x, unsigned by, int width = warpSize, unsigned lanes = ~0u) { return __shfl_up_sync(lanes, x, by, width); }
template <class T> T WARP_SHFL_DOWN(T x, unsigned by, int width = warpSize, unsigned lanes = ~0u) { return __shfl_down_sync(lanes, x, by, width); }
template <class T> T doLdg(const T* from) { return __ldg(from); }
template <class T> T THCCeilDiv(T count, T step) { return at::ceil_div(count, step); }
template <class T> T THCRoundUp(T count, T step) { return at::round_up(count, step); }
#endif
