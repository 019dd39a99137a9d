// From seeds to tracks.
#pragma once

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

// A team follows each seed, and its first member places the candidate's first bids. `Stage::follow` is the search.
template <class Stage>
struct following {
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
    ckf::Candidate candidate = Stage::follow(b, team, crossing, seed, trails);
    if (team.rank() > 0) return;

    if (const u32 needed = formulas::max(trails.current.needed, trails.best[0].needed); needed > room) {
      atomic_max<u64>(b.count->pass.needed.trail, needed);
      candidate.hits = 0;
    }
    ckf::Counts counts = {};
    counts.pruned_modules = candidate.pruned_modules, counts.pruned_branches = candidate.pruned_branches;
    counts.candidates = Stage::makes_tracks && candidate.hits > 0;
    add_counts(b.count->tracks, counts);
    b.candidates[index] = candidate;
    place_bids(b, index, candidate, 0);
  }
};

// A candidate that stays bids in the next round. After the last it lists the hits that it has won, behind room for so
// many as `Stage::hits_before` says, and `Stage::finish` gives them to a track.
template <class Stage>
struct resolving : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return seed_count(b); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32 round) {
    const ckf::Candidate candidate = b.candidates[index];
    const u32* hits = trail_of(b, index);
    const u64* bids = bids_for(b, index, round);
    const u32 won = ckf::hits_won(candidate, hits, bids, round);
    if (won == 0) b.candidates[index].hits = 0;
    if (won == 0) return;
    if (round + 1 < ckf::kAmbiguityRounds) return place_bids(b, index, candidate, round + 1);

    const ckf::Seed seed = b.sorted_seeds[index];
    if (won < candidate.hits) claim(b.count->tracks.lost_hits, candidate.hits - won);
    claim(b.count->tracks.track_hits, won);
    const u32 before = Stage::hits_before(seed), first = claim(b.count->listed_hits, before + won);
    for (u32 k = 0, next = first + before; k < candidate.hits; ++k) {
      if (bids[hits[k]] != ckf::bid_of(candidate, round)) continue;
      b.track_hits[next++] = hits[k];
      b.used[b.starts[seed.event] + hits[k]] = 1;
    }
    Stage::finish(b, seed, candidate, first, won);
  }
};

struct follow_seeds : following<follow_seeds> {
  static constexpr bool makes_tracks = true;

  GAINSMITH_FN static ckf::Candidate follow(const Batch& b, const layer::team& team, ckf::Crossing& crossing, const ckf::Seed& seed, ckf::Trails& trails) {
    return ckf::follow(team, crossing, seed, b.seed_hits, true, trails);
  }
};

struct resolve_ambiguities : resolving<resolve_ambiguities> {
  GAINSMITH_FN static u32 hits_before(const ckf::Seed&) { return 0; }

  GAINSMITH_FN static void finish(const Batch& b, const ckf::Seed& seed, const ckf::Candidate& candidate, u32 first, u32 won) {
    b.rows[claim(b.count->tracks.tracks, 1)] = {seed.event, ckf::track_of(candidate, b.detector.pass.ckf.kind, first, won)};
  }
};

}  // namespace gainsmith::stages
