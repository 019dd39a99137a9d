// Takes a filter along one track of a batch, one phase at a time.
#pragma once

#include "gain.cuh"

namespace gainsmith::fit::detail {

// Each phase does nothing once the track has ended or is lost, so any thread may call any.
template <class Filter, class Gain, class Field>
class walk {
 public:
  GAINSMITH_INLINE walk(const batch& all, const settings<Field>& physics, unsigned track_index,
                            typename Filter::storage_type storage)
      : tracks(all), setup(physics), index(track_index), filter(storage) {
    if (index >= tracks.size) return;
    const track own = tracks.tracks[index];
    next = own.first, end = own.first + own.count;
    if (next < end) {
      upcoming = tracks.crossings[next].surface;
      fetch_surface();
    }
    outcome = filter.start(own.seed);
  }

  GAINSMITH_INLINE bool goes_on() const { return outcome == status::ok && next < end; }

  // Takes in the hit of the crossing that the track is on.
  GAINSMITH_INLINE void update() {
    if (!goes_on()) return;
    const crossing hit = tracks.crossings[next];
    if (hit.h.dim() > 0) outcome = filter.template update<Gain>(on, hit, setup.outlier_chi2);
    if (at_seed) filter.start_smoothing();
    x0 = hit.x0, at_seed = false, ++next;
  }

  // Goes through that crossing's material, and on to the next.
  GAINSMITH_INLINE void predict() {
    if (!goes_on()) return;
    const surface from = on;
    fetch_surface();
    outcome = filter.predict(setup, from, x0, on);
  }

  GAINSMITH_INLINE void finalize() {
    if (index < tracks.size) tracks.results[index] = filter.finish(outcome);
  }

 private:
  // A surface's position is read one crossing ahead, so that no load waits for another. That also
  // brings the crossing into the cache before its update.
  GAINSMITH_INLINE void fetch_surface() {
    on = tracks.surfaces[upcoming];
    if (next + 1 < end) upcoming = tracks.crossings[next + 1].surface;
  }

  const batch& tracks;
  const settings<Field>& setup;
  unsigned index, next = 0, end = 0, upcoming = 0;
  surface on = {};
  float x0 = 0;
  bool at_seed = true;
  status outcome = status::ok;
  Filter filter;
};

// A barrier for the block, which tells whether the condition holds in any of its threads. Outside
// CUDA a track is a block by itself.
GAINSMITH_INLINE bool barrier(bool condition = false) {
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
  return __syncthreads_or(condition);
#else
  return condition;
#endif
}

}  // namespace gainsmith::fit::detail
