// The fit of a whole batch as work for the layer: `queue.for_each(fit::work<Gain, Field>{tracks, setup})`.
#pragma once

#include "fit.cuh"

namespace gainsmith::fit {

// The tuned filter with storage of its own, since the layer has no blocks, shared memory or barriers.
template <class Gain, class Field>
struct work {
  batch tracks;
  settings<Field> setup;

  GAINSMITH_INLINE unsigned size() const { return tracks.size; }

  GAINSMITH_INLINE void operator()(unsigned index) const {
    using filter = detail::tuned_filter<0>;
    float storage[filter::stored];
    detail::walk<filter, Gain, Field> track(tracks, setup, index, {storage, 1});
    while (track.goes_on()) {
      track.update();
      track.predict();
    }
    track.finalize();
  }
};

}  // namespace gainsmith::fit
