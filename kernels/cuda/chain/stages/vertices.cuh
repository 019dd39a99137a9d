// From fitted tracks to primary vertices.
#pragma once

#include "fits.cuh"

namespace gainsmith::stages {

struct approach_beam : track_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    b.approaches[index] = vertices::Approach::make(b.detector.settings, b.rows[index].event, b.rows[index].track);
  }
};

// A whole warp searches each slab.
struct search_slabs {
  GAINSMITH_FN static u32 team_size(const Batch&) { return 32; }
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.slab_count(); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const layer::team team(team_size(b));
    const ckf::Settings& settings = b.detector.settings;
    vertices::Slab slab = {};
    slab.find(team, settings, b.approaches, track_count(b), index / settings.slabs, index % settings.slabs);
    if (team.rank() == 0) b.slabs[index] = slab;
  }
};

struct choose_vertices : track_stage {
  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const vertices::Approach track = b.approaches[index];
    b.rows[index].track.vertex = vertices::vertex_of(b.detector.settings, b.slabs + track.event * b.detector.settings.slabs, track);
  }
};

}  // namespace gainsmith::stages
