// From seeds to fitted tracks.
#pragma once

#include "../../fit/fields/uniform.cuh"
#include "../../generated/ckf/fit.cuh"
#include "views.cuh"

namespace gainsmith::stages {

// The first of a seed's three trails, which in the end has its candidate's hits.
GAINSMITH_FN u32* trail_of(const Batch& b, u32 seed) { return b.trails + 3 * b.room.trail * seed; }

// The bids for the hits of a seed's event in a round.
GAINSMITH_FN u64* bids_for(const Batch& b, u32 seed, u32 round) {
  return (round % 2 == 0 ? b.hit_bids[0] : b.hit_bids[1]) + b.starts[b.sorted_seeds[seed].event];
}

GAINSMITH_FN void place_bids(const Batch& b, u32 seed, const ckf::Candidate& candidate, u32 round) {
  u64* bids = bids_for(b, seed, round);
  for (u32 k = 0; k < candidate.hits; ++k) atomic_max(bids[trail_of(b, seed)[k]], ckf::bid_of(candidate, round));
}

// A team follows each seed, and its first member places the candidate's first bids.
struct follow_seeds {
  GAINSMITH_FN static u32 team_size(const Batch& b) { return b.team_size; }
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return seed_count(b); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const layer::team team(b.team_size);
    const ckf::Seed seed = b.sorted_seeds[index];
    const ckf::Tables tables = ckf_tables(b);
    const ckf::HitIndex hits = hit_index_of(b, seed.event);
    const u32 room = u32(b.room.trail);
    const auto trail = [&](u32 k) { return Trail{trail_of(b, index) + k * room, team.rank() == 0 ? room : 0, 0}; };
    ckf::Trails trails = {trail(0), {trail(1), trail(2)}};
    ckf::Columns columns;
    ckf::Crossing crossing = ckf::Crossing::make(tables, hits, columns);
    ckf::Candidate candidate = ckf::follow(team, crossing, seed, b.seed_hits, true, trails);
    if (team.rank() > 0) return;

    if (const u32 needed = formulas::max(trails.current.needed, trails.best[0].needed); needed > room) {
      atomic_max<u64>(b.count->needed.trail, needed);
      candidate.hits = 0;
    }
    add_counts(b.count->tracks, ckf::Counts{candidate.pruned_modules, candidate.pruned_branches, candidate.hits > 0, 0, 0, 0});
    b.candidates[index] = candidate;
    place_bids(b, index, candidate, 0);
  }
};

// A candidate that stays bids in the next round, or after the last becomes a track with the hits that it has won.
struct resolve_ambiguities : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return seed_count(b); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32 round) {
    const ckf::Candidate candidate = b.candidates[index];
    const u32* hits = trail_of(b, index);
    const u64* bids = bids_for(b, index, round);
    const u32 won = ckf::hits_won(candidate, hits, bids, round);
    if (won == 0) b.candidates[index].hits = 0;
    if (won == 0) return;
    if (round + 1 < ckf::kAmbiguityRounds) return place_bids(b, index, candidate, round + 1);

    ckf::Counts& counts = b.count->tracks;
    if (won < candidate.hits) claim(counts.lost_hits, candidate.hits - won);
    const u32 first = u32(claim(counts.track_hits, won));
    for (u32 k = 0, next = first; k < candidate.hits; ++k) {
      if (bids[hits[k]] == ckf::bid_of(candidate, round)) b.track_hits[next++] = hits[k];
    }
    b.rows[claim(counts.tracks, 1)] = {b.sorted_seeds[index].event, Track::unfitted(first, won, candidate.score, candidate.start)};
  }
};

// One of the fields of `fit/fields`, as the formulas take it.
template <class Field>
struct sampled {
  const Field& field;

  GAINSMITH_FN bool is_along_z() const { return sizeof(typename Field::sample) == sizeof(fit::detail::z_vector); }

  GAINSMITH_FN Vec3 at(bool, Vec3 point) const {
    typename Field::sample here;
    const float none = from_bits(kNotANumber);
    return field.at({point.x, point.y, point.z}, here) ? vector_of(here.value) : Vec3{none, none, none};
  }

  GAINSMITH_FN static Vec3 vector_of(fit::vec3 value) { return {value.x, value.y, value.z}; }
  GAINSMITH_FN static Vec3 vector_of(fit::detail::z_vector value) { return {0, 0, value.z}; }
};

struct fit_tracks : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return u32(b.count->tracks.tracks); }

  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32) {
    ckf::Tables tables = ckf_tables(b);
    tables.settings.mass = b.physics.mass;
    Row row = b.rows[index];
    const sampled<decltype(b.physics.field)> field = {b.physics.field};
    ckf::fit_track(tables, field, b.hits + b.starts[row.event], b.track_hits, row.track, true);
    b.rows[index] = row;
  }
};

// The mass is that of the tables, which are an electron's.
struct fit_electrons : fit_tracks {
  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32) {
    Row row = b.rows[index];
    const sampled<decltype(b.physics.field)> field = {b.physics.field};
    const auto inputs = ckf::fit_electron(ckf_tables(b), field, b.hits + b.starts[row.event], b.track_hits, row.track, true);
    Job::electrons::correct(inputs, row.track);
    b.rows[index] = row;
  }
};

}  // namespace gainsmith::stages
