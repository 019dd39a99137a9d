// What gainsmith's own launcher hands to the navigator. It defines FIT_FIELD as a type. The field and the
// mass come as they do to a fit.
#pragma once

#define FIT_KERNEL tuned

#include "../../fit/launcher/arguments.cuh"
#include "../navigate.cuh"

namespace gainsmith::navigate::launcher {

GAINSMITH_INLINE void follow(const batch& tracks, const detector& geometry, const fit::launcher::arguments& a,
                                 unsigned first, unsigned stride) {
  settings<fit::FIT_FIELD> setup = {geometry, {}, a.mass};
  fit::launcher::read(a, setup.field);
  follow_tracks(tracks, setup, first, stride);
}

}  // namespace gainsmith::navigate::launcher
