// Puts like tracks side by side. A warp takes as many surfaces as its longest track, and as many
// steps to each as the track that needs most.
#pragma once

#include "../data.cuh"

namespace gainsmith::fit {

// A block of `order_threads` threads orders a tile of `order_tile` tracks, in shared memory.
constexpr unsigned order_threads = 1024, order_tile = 8 * order_threads;

namespace detail {

constexpr unsigned length_classes = 64, slant_classes = 8, bend_classes = 8;
constexpr unsigned classes = length_classes * slant_classes * bend_classes;

// Splits a class into `count` by a number. A NaN goes to the first. Every other class runs backwards,
// so that a warp across two of them still has like tracks.
GAINSMITH_FIT_INLINE unsigned split(unsigned whole, unsigned count, float number) {
  const auto part = static_cast<unsigned>(fminf(fmaxf(number, 0), float(count - 1)));
  return whole * count + (whole % 2 ? count - 1 - part : part);
}

// Long tracks come first, so that the short ones fill the end of the launch.
GAINSMITH_FIT_INLINE unsigned class_of(const track& t) {
  const unsigned length = t.count < length_classes ? t.count : length_classes - 1;
  const float sin_theta = fabsf(sin_cos(t.seed.parameters[theta]).sin);
  // Tracks of one polar angle meet the same layers and the same field. A class is about half a unit of eta.
  const unsigned slant = split(length_classes - 1 - length, slant_classes, -2.5f * logarithm(sin_theta) + 0.7f);
  // The classes of transverse momentum are narrow at 0.3 GeV, and the last has all above 20 GeV.
  const float inverse_pt = fabsf(t.seed.parameters[qop]) * reciprocal(sin_theta);
  return split(slant, bend_classes, bend_classes * root(0.3f * inverse_pt));
}

}  // namespace detail

#ifdef __CUDACC__
// A counting sort of this block's tile: `order` gets the tracks' positions, class by class.
__device__ __forceinline__ void order_tracks(const batch& tracks, unsigned* order) {
  constexpr unsigned each = order_tile / order_threads, warp = 32, own = detail::classes / order_threads;
  __shared__ unsigned starts[detail::classes], warp_totals[order_threads / warp];
  const unsigned self = threadIdx.x, tile = blockIdx.x * order_tile;
#pragma unroll
  for (unsigned k = 0; k < own; ++k) starts[self * own + k] = 0;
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

  // Each thread turns the counts of its own classes into their starts.
  unsigned counts[own], sum = 0;
#pragma unroll
  for (unsigned k = 0; k < own; ++k) sum += counts[k] = starts[self * own + k];
#pragma unroll
  for (unsigned reach = 1; reach < warp; reach *= 2) {
    const unsigned earlier = __shfl_up_sync(~0u, sum, reach);
    if (self % warp >= reach) sum += earlier;
  }
  if (self % warp == warp - 1) warp_totals[self / warp] = sum;
  __syncthreads();
  for (unsigned earlier = 0; earlier < self / warp; ++earlier) sum += warp_totals[earlier];
#pragma unroll
  for (unsigned k = own; k-- > 0;) starts[self * own + k] = sum -= counts[k];
  __syncthreads();

#pragma unroll
  for (unsigned k = 0; k < each; ++k) {
    const unsigned index = tile + k * order_threads + self;
    if (index < tracks.size) order[tile + starts[classes[k]] + ranks[k]] = index;
  }
}
#endif

}  // namespace gainsmith::fit
