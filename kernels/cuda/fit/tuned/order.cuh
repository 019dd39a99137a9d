// Puts like tracks side by side. A warp takes as many surfaces as its longest track, and as many
// steps to each as its softest.
#pragma once

#include "../data.cuh"

namespace gainsmith::fit {

// A block of `order_threads` threads orders a tile of `order_tile` tracks, in shared memory.
constexpr unsigned order_threads = 1024, order_tile = 8 * order_threads;

namespace detail {

constexpr unsigned length_classes = 64, bend_classes = order_threads / length_classes;

// Long tracks come first, so that the short ones fill the end of the launch.
GAINSMITH_FIT_INLINE unsigned class_of(const track& t) {
  const unsigned length = t.count < length_classes ? t.count : length_classes - 1;
  // Three classes to each factor e in transverse momentum, from 0.3 GeV up. A NaN goes to the first.
  const float pt = fabsf(sin_cos(t.seed.parameters[theta]).sin * reciprocal(t.seed.parameters[qop]));
  const auto bend = static_cast<unsigned>(fminf(fmaxf(3 * logarithm(pt * (1 / 0.3f)), 0), bend_classes - 1));
  // Every other length runs backwards, so that a warp across two lengths still has one momentum.
  return (length_classes - 1 - length) * bend_classes + (length % 2 ? bend : bend_classes - 1 - bend);
}

}  // namespace detail

#ifdef __CUDACC__
// A counting sort of this block's tile: `order` gets the tracks' positions, class by class.
__device__ __forceinline__ void order_tracks(const batch& tracks, unsigned* order) {
  constexpr unsigned each = order_tile / order_threads, warp = 32;
  __shared__ unsigned starts[order_threads], warp_totals[order_threads / warp];
  const unsigned self = threadIdx.x, tile = blockIdx.x * order_tile;
  starts[self] = 0;
  __syncthreads();

  unsigned classes[each], ranks[each];
#pragma unroll
  for (unsigned k = 0; k < each; ++k) {
    classes[k] = detail::class_of(tracks.tracks[min(tile + k * order_threads + self, tracks.size - 1)]);
  }
#pragma unroll
  for (unsigned k = 0; k < each; ++k) {
    if (tile + k * order_threads + self < tracks.size) ranks[k] = atomicAdd(&starts[classes[k]], 1);
  }
  __syncthreads();

  // Each thread turns one class's count into its start.
  const unsigned count = starts[self];
  unsigned sum = count;
#pragma unroll
  for (unsigned reach = 1; reach < warp; reach *= 2) {
    const unsigned earlier = __shfl_up_sync(~0u, sum, reach);
    if (self % warp >= reach) sum += earlier;
  }
  if (self % warp == warp - 1) warp_totals[self / warp] = sum;
  __syncthreads();
  for (unsigned earlier = 0; earlier < self / warp; ++earlier) sum += warp_totals[earlier];
  starts[self] = sum - count;
  __syncthreads();

#pragma unroll
  for (unsigned k = 0; k < each; ++k) {
    const unsigned index = tile + k * order_threads + self;
    if (index < tracks.size) order[tile + starts[classes[k]] + ranks[k]] = index;
  }
}
#endif

}  // namespace gainsmith::fit
