// A Kalman track fit in single precision, for CUDA and for plain C++17. Include this file.
//
//   const settings<field_along_z> setup = {{2.0f}};
//   fit_tuned<closed_form>(tracks, setup, index);                       // one thread, one track
//   fit_tuned<network<kalman_gain::projection>>(tracks, setup, index);  // with an exported header
//
// The three functions read the same `batch` and write the same results, to within rounding. An
// index past the batch's end is allowed, and writes nothing.
#pragma once

#include "dense/filter.cuh"
#include "fields/map.cuh"
#include "fields/solenoid.cuh"
#include "tuned/filter.cuh"
#include "tuned/order.cuh"

namespace gainsmith::fit {
namespace detail {

// Takes a filter along one track of a batch.
template <class Filter, class Gain, class Field>
class walk {
 public:
  GAINSMITH_FIT_INLINE walk(const batch& all, const settings<Field>& physics, unsigned track_index)
      : tracks(all), setup(physics), index(track_index) {
    if (index >= tracks.size) return;
    const track own = tracks.tracks[index];
    next = own.first, end = own.first + own.count;
    outcome = filter.start(own.seed);
  }

  // Whether the track has a further crossing, and has not been lost.
  GAINSMITH_FIT_INLINE bool goes_on() const { return outcome == status::ok && next < end; }

  // From the last crossing to the next.
  GAINSMITH_FIT_INLINE void predict() {
    const crossing& last = tracks.crossings[next - 1];
    const surface from = tracks.surfaces[last.surface], to = tracks.surfaces[tracks.crossings[next].surface];
    outcome = filter.predict(setup, from, last.x0, to);
  }

  GAINSMITH_FIT_INLINE void update() {
    const crossing hit = tracks.crossings[next++];
    outcome = filter.template update<Gain>(tracks.surfaces[hit.surface], hit, setup.outlier_chi2);
  }

  GAINSMITH_FIT_INLINE void finalize() {
    if (index < tracks.size) tracks.results[index] = filter.finish(outcome);
  }

  GAINSMITH_FIT_INLINE void run() {
    while (goes_on()) {
      update();
      if (goes_on()) predict();
    }
    finalize();
  }

 private:
  const batch& tracks;
  const settings<Field>& setup;
  unsigned index, next = 0, end = 0;
  status outcome = status::ok;
  Filter filter = {};
};

// A barrier for the block, which tells whether the condition holds in any of its threads. On the
// host a track is a block by itself.
GAINSMITH_FIT_INLINE bool barrier(bool condition = false) {
#ifdef __CUDA_ARCH__
  return __syncthreads_or(condition);
#else
  return condition;
#endif
}

}  // namespace detail

// In one piece and in dense matrices, as a generic fitter is written.
template <class Gain, class Field>
GAINSMITH_FIT_INLINE void fit_baseline(const batch& tracks, const settings<Field>& setup, unsigned index) {
  detail::walk<detail::dense_filter, Gain, Field>(tracks, setup, index).run();
}

// The baseline's arithmetic as Predict, Update and Finalize, with the block's threads in step.
// Every thread of the block must call it. One whose track has ended still comes to every barrier.
template <class Gain, class Field>
GAINSMITH_FIT_INLINE void fit_phased(const batch& tracks, const settings<Field>& setup, unsigned index) {
  detail::walk<detail::dense_filter, Gain, Field> track(tracks, setup, index);
  for (bool at_seed = true; detail::barrier(track.goes_on()); at_seed = false) {
    if (track.goes_on() && !at_seed) track.predict();
    detail::barrier();
    if (track.goes_on()) track.update();
  }
  track.finalize();
}

// The fastest. On a GPU, take `index` from the order that `order_tracks` gives.
template <class Gain, class Field>
GAINSMITH_FIT_INLINE void fit_tuned(const batch& tracks, const settings<Field>& setup, unsigned index) {
  detail::walk<detail::tuned_filter, Gain, Field>(tracks, setup, index).run();
}

}  // namespace gainsmith::fit
