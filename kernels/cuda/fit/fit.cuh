// A Kalman track fit in single precision, for CUDA and for plain C++17. Include this file.
//
//   const settings<field_along_z> setup = {{2.0f}};
//   fit_tuned<closed_form>(tracks, setup, index);                       // One thread fits one track,
//   fit_tuned<network<kalman_gain::projection>>(tracks, setup, index);  // here with an exported header.
//
// The four functions read the same `batch` and write the same results, to within rounding. An
// index past the batch's end is allowed, and writes nothing.
#pragma once

#include "../baselines/covariance/filter.cuh"
#include "../baselines/dense/filter.cuh"
#include "fields/map.cuh"
#include "fields/solenoid.cuh"
#include "tuned/filter.cuh"
#include "tuned/order.cuh"
#include "walk.cuh"

namespace gainsmith::fit {

// As most fitters are written: in covariance form, with every state stored and then smoothed. `steps`
// has room for one on each crossing of the batch, and is left with their smoothed states.
template <class Gain, class Field>
GAINSMITH_INLINE void fit_covariance(const batch& tracks, const settings<Field>& setup, unsigned index,
                                         stored_step* steps) {
  if (index >= tracks.size) return;
  detail::walk<detail::covariance_filter, Gain, Field> track(tracks, setup, index, steps + tracks.tracks[index].first);
  while (track.goes_on()) {
    track.update();
    track.predict();
  }
  track.finalize();
}

// In square-root form, which stores nothing. It is in one piece and in dense matrices.
template <class Gain, class Field>
GAINSMITH_INLINE void fit_baseline(const batch& tracks, const settings<Field>& setup, unsigned index) {
  float storage[detail::estimate::stored];
  detail::walk<detail::dense_filter, Gain, Field> track(tracks, setup, index, {storage, 1});
  while (track.goes_on()) {
    track.update();
    track.predict();
  }
  track.finalize();
}

// The baseline's arithmetic as Predict, Update and Finalize, with barriers between them. Every
// thread of the block must call it. One whose track has ended or failed still comes to every barrier.
template <class Gain, class Field>
GAINSMITH_INLINE void fit_phased(const batch& tracks, const settings<Field>& setup, unsigned index) {
  float storage[detail::estimate::stored];
  detail::walk<detail::dense_filter, Gain, Field> track(tracks, setup, index, {storage, 1});
  while (detail::barrier(track.goes_on())) {
    track.update();
    detail::barrier();
    track.predict();
  }
  track.finalize();
}

// The launch bounds under which `fit_tuned` was fastest on an H100.
template <class Gain, class Field>
struct tuned_bounds {
  // These do with the registers of 384 threads: in a field with a gradient, by lending some to shared memory.
  static constexpr bool is_light = (Gain::is_exact || detail::weighs<Gain>) && (detail::is_along_z<Field> || !Field::uniform);
  static constexpr unsigned threads = is_light ? 128 : 256, blocks = is_light ? 3 : 1;
};

// The fastest. Every thread of the block must call it, and the block must be one-dimensional,
// with `tuned_bounds::threads` at most. Take `index` from what `order_tracks` gives.
template <class Gain, class Field>
GAINSMITH_INLINE void fit_tuned(const batch& tracks, const settings<Field>& setup, unsigned index) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  constexpr bool has_room = false;  // These cards have shared memory for one such block only.
#else
  constexpr bool has_room = tuned_bounds<Gain, Field>::is_light;
#endif
  using filter = detail::tuned_filter<Field::uniform ? 0 : has_room ? 12 : 6>;
  constexpr unsigned stored = filter::stored;
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
  // Shared memory takes what would otherwise spill.
  constexpr unsigned threads = tuned_bounds<Gain, Field>::threads;
  if (blockDim.x > threads || blockDim.y * blockDim.z > 1) __trap();
  __shared__ float shared[stored * threads];
  const detail::strided storage = {shared + threadIdx.x, threads};
#else
  float own[stored];
  const detail::strided storage = {own, 1};
#endif
  detail::walk<filter, Gain, Field> track(tracks, setup, index, storage);
  // The code of a large network or a gradient overflows the instruction cache. Warps that keep in step fetch it once for all.
  constexpr bool is_short = (Gain::is_exact || detail::weighs<Gain>) && Field::uniform;
  while (is_short ? track.goes_on() : detail::barrier(track.goes_on())) {
    track.update();
    track.predict();
  }
  track.finalize();
}

}  // namespace gainsmith::fit
