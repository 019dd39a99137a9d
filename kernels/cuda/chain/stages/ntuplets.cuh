// The rounds in which the graph's paths bid for their hits. Only those that bid are listed, so a round costs what is left.
#pragma once

#include "../../generated/seeding/ambiguity.cuh"
#include "../../generated/seeding/features.cuh"
#include "views.cuh"

namespace gainsmith::stages {

GAINSMITH_FN seeding::Path* paths_of(const Batch& b, u32 round) { return round % 2 == 0 ? b.paths[0] : b.paths[1]; }

// Takes the paths that lost in the last round, and in the first two rounds the nodes that join.
struct propose : solo_stage {
  GAINSMITH_FN static u32 joining(const Batch& b, u32 round) { return round < 2 ? node_count(b) : 0; }
  GAINSMITH_FN static u32 size(const Batch& b, u32 round) { return joining(b, round) + (round > 0 ? b.count->paths[round - 1] : 0); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32 round) {
    const bool joins = index < joining(b, round);
    if (joins && b.continued[index][b.selects_triplets] != round) return;
    seeding::Path path = joins ? seeding::unsearched(index) : paths_of(b, round - 1)[index - joining(b, round)];
    if (path.root == kNone) return;

    const seeding::Graph graph = graph_of(b);
    seeding::Counts counts = {};
    const bool bids = seeding::renew(graph, path, counts);
    add_counts(b.count->seeds, counts);
    if (!bids) return;
    paths_of(b, round)[atomic_add(b.count->paths[round], 1u)] = path;
    const u64 bid = seeding::bid_of(graph, path, round);
    if (bid == 0) return;
    for (const u32 point : seeding::points_of(graph, path)) {
      if (!b.taken[point]) atomic_max(b.point_bids[point], bid);
    }
  }
};

// A path that has won takes its hits, and becomes a seed unless the classifier drops it. Nothing in this stage reads which
// hits are taken.
struct settle : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32 round) { return b.count->paths[round]; }

  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32 round) {
    const seeding::Graph graph = graph_of(b);
    const seeding::Path path = paths_of(b, round)[index];
    if (!seeding::has_won(graph, path, b.point_bids, round)) {
      if (round + 1 == kSeedingRounds) atomic_add<u64>(b.count->seeds.undecided, 1);
      return;
    }
    paths_of(b, round)[index].root = kNone;
    const auto points = seeding::all_points(graph, grid_around(b, b.nodes[path.root].outer), path);
    for (const u32 point : points) b.taken[point] = 1;

    seeding::Counts counts = {};
    counts.fishbone_late = points.len() - path.layers;
    counts.tracks = Job::ntuplets::of(seeding::ntuplet_features(graph, path, points.len() - path.layers).elements).pass;
    counts.rejected_ntuplets = 1 - counts.tracks;
    add_counts(b.count->seeds, counts);
    if (counts.tracks == 0) return;
    const u64 first = atomic_add<u64>(b.count->needed.seed_hits, points.len()), seed = atomic_add<u64>(b.count->needed.seeds, 1);
    if (first + points.len() > b.room.seed_hits || seed >= b.room.seeds) return;
    for (u32 k = 0; k < points.len(); ++k) b.seed_hits[first + k] = b.points[points[k]].hit;
    b.seeds[seed] = {b.point_events[points[0]], u32(first), points.len(), path.score};
  }
};

}  // namespace gainsmith::stages
