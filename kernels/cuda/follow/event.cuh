// One event on the device, from its hits to its fitted tracks. It holds the automaton's event, and is taken for it.
#pragma once

#include "../find/event.cuh"
#include "tables.cuh"

namespace gainsmith::follow {

constexpr u32 max_hits = 64;

// `Counts` in `tracking/reco/src/ckf/mod.rs` says what each means.
struct counts {
  u64 candidates, tracks, track_hits, lost_hits;
};

struct counters {
  counts made;
  u32 entries, crossings;
};

// The entries of one module, in stripes of their first coordinate.
struct shelf {
  u32 starts[stripes + 1];
  u32 variance;  // The bits of the largest of that coordinate. It is huge if one is not measured, or goes all the way round.
};

// A hit on its module.
struct entry {
  u32 hit;  // Its position among the event's hits, which settles every tie.
  float local[2], variance[2];
};

// What an n-tuplet has become. One of no hits is out.
struct candidate {
  u32 count;
  float score;  // The logarithm of the odds that it is a track.
  u32 key;      // The outermost hit of its n-tuplet, which is no other's.
  float seed[5], variances[5];
  u32 hits[max_hits];  // From the inside out.
};

// A track at its perigee to the z axis. Until it is fitted it holds the seed of its fit, and its chi2 is NaN.
struct track {
  u32 first, hits;  // Its part of `event::track_hits`.
  float score, chi2;
  u32 ndf;
  float perigee[5];      // d0, z0, phi, theta and q/p.
  float covariance[15];  // The lower triangle, row by row.
};

struct event {
  find::event pixels;
  tables detector;
  counters* count;
  shelf* shelves;  // For each module.
  // For each hit.
  u32* ranks;
  entry* entries;
  u64* bids;
  // As many as there is room for.
  candidate* candidates;
  track* tracks;
  u32* track_hits;  // Positions among the event's hits.
  fit::crossing* crossings;
  fit::track* seeds;
  fit::result* results;
  u32 track_room;

  GAINSMITH_FN operator const find::event&() const { return pixels; }

  // 0 if they have too little room.
  GAINSMITH_FN u32 candidate_count() const {
    return pixels.count->made.tracks <= track_room ? static_cast<u32>(pixels.count->made.tracks) : 0;
  }

  // What the fit takes. The tracks that the event does not need are empty.
  GAINSMITH_FN fit::batch batch() const { return {detector.surfaces, crossings, seeds, results, track_room}; }
};

}  // namespace gainsmith::follow
