// Follows the tracks that turn back toward the beam. A looper's seed has its row in place of its first hit.
#pragma once

#include "tracks.cuh"

namespace gainsmith::stages {

struct list_loopers : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.count->looper_rows[1] - b.count->looper_rows[0]; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const u32 number = b.count->looper_rows[0] + index;
    const Row& row = b.rows[number];
    if (!ckf::turns_back(ckf_tables(b), row.track)) return;
    if (const u64 seed = claim(b.count->pass.needed.seeds, 1); seed < b.room.seeds) b.sorted_seeds[seed] = {row.event, number, row.track.hits, 0};
  }
};

struct follow_loopers : following<follow_loopers> {
  static constexpr bool makes_tracks = false;

  GAINSMITH_FN static ckf::Candidate follow(const Batch& b, const layer::team& team, ckf::Crossing& crossing, const ckf::Seed& seed, ckf::Trails& trails) {
    return ckf::follow_looper(team, crossing, b.rows[seed.first].track, b.track_hits, true, trails);
  }
};

struct resolve_loopers : resolving<resolve_loopers> {
  GAINSMITH_FN static u32 hits_before(const ckf::Seed& seed) { return seed.hits; }

  GAINSMITH_FN static void finish(const Batch& b, const ckf::Seed& seed, const ckf::Candidate&, u32 first, u32 won) {
    Track& track = b.rows[seed.first].track;
    for (u32 k = 0; k < track.hits; ++k) b.track_hits[first + k] = b.track_hits[track.first + k];
    track.first = first, track.hits += won, track.looped = won;
    claim(b.count->tracks.loopers, 1);
  }
};

}  // namespace gainsmith::stages
