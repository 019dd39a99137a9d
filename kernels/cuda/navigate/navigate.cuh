// Takes tracks and their covariances through a detector in single precision, for CUDA and for plain C++17.
// Include this file.
//
//   const settings<fit::field_along_z> setup = {geometry, {2.0f}};
//   unsigned met[64];
//   navigator track(setup);
//   track.begin(perigee, seed, met, 64);
//   while (track.next()) use(track.last_module(), track.state());
//
// `follow_tracks` does so for a whole batch. The fields and the states are those of the fit.
#pragma once

#include "../fit/fields/map.cuh"
#include "../fit/fields/solenoid.cuh"
#include "navigator.cuh"

namespace gainsmith::navigate {

struct alignas(16) result {
  status outcome;   // `ok` if the track left the detector.
  unsigned count;   // The modules that it met. One more than the batch's room says that it was cut short.
  fit::state last;  // On the last of them, or else the seed.
};

// A view of arrays that lie where the navigator runs.
struct batch {
  const fit::surface* start;  // The one surface of all seeds.
  const fit::state* seeds;
  result* results;     // One for each seed, in the same order.
  unsigned* modules;   // `room` for each seed: the positions of those that it meets.
  fit::state* states;  // As many: the state on each, before its material. It may be null.
  unsigned size;       // The number of seeds.
  unsigned room;
};

// Follows the tracks `first`, `first + stride` and so on. A thread begins its next track while the others of
// its warp are still on theirs, so launch no more threads than the card holds at once.
template <class Field>
GAINSMITH_INLINE void follow_tracks(const batch& tracks, const settings<Field>& setup, unsigned first,
                                        unsigned stride) {
  navigator<Field> track(setup);
  for (unsigned index = first; index < tracks.size;) {
    const auto own = static_cast<unsigned long long>(index) * tracks.room;
    if (!track.goes_on()) track.begin(*tracks.start, tracks.seeds[index], tracks.modules + own, tracks.room);
    if (track.step() && tracks.states) tracks.states[own + track.count() - 1] = track.state();
    if (!track.goes_on()) {
      tracks.results[index] = {track.outcome(), track.count(), track.state()};
      index += stride;
    }
  }
}

}  // namespace gainsmith::navigate
