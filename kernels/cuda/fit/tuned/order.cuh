// Puts like tracks side by side. A warp takes as many surfaces as its longest track, and as many
// steps to each as the track that needs most.
#pragma once

#include "../data.cuh"
#include "../fields/uniform.cuh"

namespace gainsmith::fit {

// A block of `order_threads` threads orders a tile of `order_tile` tracks, in shared memory.
constexpr unsigned order_threads = 1024, order_tile = 8 * order_threads;

namespace detail {

constexpr unsigned length_classes = 64;
template <class Field>
constexpr unsigned classes_in = length_classes * (Field::uniform ? 16 : 8 * 8);

// Splits a class into `count` by a number. A NaN goes to the first. Every other class runs backwards,
// so that a warp across two of them still has like tracks.
GAINSMITH_INLINE unsigned split(unsigned whole, unsigned count, float number) {
  const auto part = static_cast<unsigned>(fminf(fmaxf(number, 0), float(count - 1)));
  return whole * count + (whole % 2 ? count - 1 - part : part);
}

// Long tracks come first, so that the short ones fill the end of the launch.
template <class Field>
GAINSMITH_INLINE unsigned class_of(const track& t) {
  const unsigned length = t.count < length_classes ? length_classes - 1 - t.count : 0;
  const float sin_theta = fabsf(sin_cos(t.seed.parameters[theta]).sin);
  const float pt = sin_theta * reciprocal(fabsf(t.seed.parameters[qop])) * (1 / 0.3f);  // In units of 0.3 GeV.
  if constexpr (Field::uniform) {
    return split(length, 16, 3 * logarithm(pt));
  } else {
    // Tracks of one polar angle meet the same part of the field. A class is about half a unit of eta.
    return split(split(length, 8, 0.7f - 2.5f * logarithm(sin_theta)), 8, 8 * inverse_root(pt));
  }
}

}  // namespace detail

#ifdef __CUDACC__
// A counting sort of this block's tile: `order` gets the tracks' positions, class by class. They suit the
// kind of `Field`; in another kind the fit is the same, but slower.
template <class Field = uniform_field>
__device__ __forceinline__ void order_tracks(const batch& tracks, unsigned* order) {
  constexpr unsigned each = order_tile / order_threads, warp = 32, own = detail::classes_in<Field> / order_threads;
  __shared__ unsigned starts[detail::classes_in<Field>], warp_totals[order_threads / warp];
  const unsigned self = threadIdx.x, tile = blockIdx.x * order_tile;
#pragma unroll
  for (unsigned k = 0; k < own; ++k) starts[self * own + k] = 0;
  __syncthreads();

  unsigned classes[each], ranks[each];
#pragma unroll
  for (unsigned k = 0; k < each; ++k) {
    classes[k] = detail::class_of<Field>(tracks.tracks[min(tile + k * order_threads + self, tracks.size - 1)]);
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
