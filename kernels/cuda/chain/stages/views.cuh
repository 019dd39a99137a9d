// What the stages read of a batch, in the form that the formulas take.
//
// A stage is a type that the plan in `generated/device/chain.cuh` names. Its indices may run in any order or all at
// once, and no result depends on which.
#pragma once

#include "../../electron.cuh"
#include "../../fit/data.cuh"
#include "../../generated/device/chain.cuh"
#include "../../layer/team.cuh"

namespace gainsmith::stages {

using namespace formulas;
using device::Batch;
using layer::atomic_add, layer::claim, layer::atomic_max, layer::solo_stage;

// The `model` of a classifier's header, with the position of each of its inputs in its site's catalogue. The compiler
// drops the work for the features that it does not read.
template <class Model, u32... Positions>
struct reading : Model {
  template <class Candidate>
  GAINSMITH_FN static bool passes(const Candidate& candidate) {
    const float inputs[] = {candidate.feature(Positions)...};
    return Model::of(inputs).pass;
  }
};

// Stands at a site that has no classifier.
struct cuts_alone {
  template <class Candidate>
  GAINSMITH_FN static bool passes(const Candidate&) { return true; }
};

// A batch with the field and the particle of its fit, the classifiers of its selector, and the network for electrons.
template <class Field, class Triplets, class Ntuplets, class Electrons, class LaterNtuplets, class Tracks>
struct job : Batch {
  using triplets = Triplets;
  using ntuplets = Ntuplets;
  using electrons = Electrons;
  using later_ntuplets = LaterNtuplets;
  using tracks = Tracks;

  fit::settings<Field> physics;
};

GAINSMITH_FN seeding::Tables seeding_tables(const Batch& b) {
  const device::Detector& d = b.detector;
  return {d.pixel_surfaces, d.pixel_layers + d.pass.first_layer, d.pairs + d.pass.pairs[0], d.pass.seeding};
}

GAINSMITH_FN ckf::Tables ckf_tables(const Batch& b) {
  const device::Detector& d = b.detector;
  return {d.surfaces, d.edges, d.conditions, d.layers, d.x0, d.cell_starts, d.footprints, d.footprint_modules, d.field, d.settings};
}

// Where an event's bins begin.
GAINSMITH_FN u32 first_bin_of(const Batch& b, u32 event) {
  return event * b.detector.pass.seeding.layers * seeding::kRows * seeding::kRowStarts;
}

GAINSMITH_FN seeding::Grid grid_around(const Batch& b, u32 point) {
  return {b.points, b.bin_starts + first_bin_of(b, b.point_events[point])};
}

GAINSMITH_FN seeding::Graph graph_of(const Batch& b) { return {seeding_tables(b), b.points, b.nodes, b.links, b.taken}; }

GAINSMITH_FN ckf::HitIndex hit_index_of(const Batch& b, u32 event) {
  const u32 first = event * b.detector.settings.modules;
  return {b.hits + b.starts[event], b.entries, b.entry_hits, b.module_starts + first * ckf::kModuleStarts, b.occupancies + first};
}

// Each of these counts is 0 if an earlier stage had too little room, or too much to do.
GAINSMITH_FN u32 doublet_count(const Batch& b) {
  return b.count->pass.needed.doublets <= b.room.doublets && b.count->pass.doublets_tried <= kMaxDoublets ? u32(b.count->pass.needed.doublets) : 0;
}

GAINSMITH_FN u32 node_count(const Batch& b) {
  const device::Room& needed = b.count->pass.needed;
  return needed.nodes <= b.room.nodes && needed.links <= b.room.links && !b.count->is_too_dense() ? u32(needed.nodes) : 0;
}

GAINSMITH_FN u32 seed_count(const Batch& b) {
  const device::Room& needed = b.count->pass.needed;
  return needed.seeds <= b.room.seeds && needed.seed_hits <= b.room.seed_hits ? u32(needed.seeds) : 0;
}

GAINSMITH_FN u32 track_count(const Batch& b) { return u32(b.count->tracks.tracks); }

// Adds one thread's counts to the batch's. The compiler drops those that a stage never changes.
template <class Counts>
GAINSMITH_FN void add_counts(Counts& total, const Counts& own) {
  u64 words[sizeof own / sizeof(u64)];
  memcpy(words, &own, sizeof own);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < sizeof own / sizeof(u64); ++k) {
    if (words[k] != 0) claim(reinterpret_cast<u64*>(&total)[k], u32(words[k]));
  }
}

// Turns the sizes of N − 1 bins into their starts and their end, in room that it takes from a counter.
template <u32 N, class Counter>
GAINSMITH_FN u32 place(u32* starts, Counter& counter) {
  u32 sizes[N], total = 0;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < N; ++k) total += sizes[k] = starts[k];
  u32 next = total > 0 ? u32(claim(counter, total)) : 0;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < N; ++k) starts[k] = next, next += sizes[k];
  return total;
}

}  // namespace gainsmith::stages
