// The rounds in which the graph's paths bid for their hits. Only those that bid are listed, so a round costs what is left.
#pragma once

#include "../../generated/seeding/ambiguity.cuh"
#include "../../generated/seeding/features.cuh"
#include "views.cuh"

namespace gainsmith::stages {

GAINSMITH_FN seeding::Path* paths_of(const Batch& b, u32 round) { return round % 2 == 0 ? b.paths[0] : b.paths[1]; }

// Lists the nodes that join in one of the first two rounds, so that every thread of `propose` has work.
struct list_roots : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return node_count(b); }

  GAINSMITH_FN static void run(const Batch& b, u32 node, u32 round) {
    if (b.continued[node][b.thins_links()] == round && seeding::is_free(graph_of(b), node)) b.roots[claim(b.count->pass.roots[round], 1u)] = node;
  }
};

// Takes the nodes that join, and the paths that lost in the last round.
struct propose : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32 round) { return b.count->pass.roots[round] + (round > 0 ? b.count->pass.paths[round - 1] : 0); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32 round) {
    const u32 joining = b.count->pass.roots[round];
    seeding::Path path = index < joining ? seeding::unsearched(b.roots[index]) : paths_of(b, round - 1)[index - joining];
    if (path.root == kNone) return;

    const seeding::Graph graph = graph_of(b);
    seeding::Counts counts = {};
    const bool bids = seeding::renew(graph, path, counts);
    add_counts(b.count->seeds, counts);
    if (!bids) return;
    paths_of(b, round)[claim(b.count->pass.paths[round], 1u)] = path;
    const u64 bid = seeding::bid_of(graph, path, round);
    if (bid == 0) return;
    for (const u32 point : seeding::points_of(graph, path)) {
      if (!b.taken[point]) atomic_max(b.point_bids[point], bid);
    }
  }
};

// Lists the paths that have won, so that every thread of `make_seeds` has work.
struct settle : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32 round) { return b.count->pass.paths[round]; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32 round) {
    seeding::Path& path = paths_of(b, round)[index];
    if (seeding::has_won(graph_of(b), path, b.point_bids, round)) {
      b.winners[claim(b.count->pass.winners[round], 1u)] = path;
      path.root = kNone;
    } else if (round + 1 == kSeedingRounds) {
      claim(b.count->seeds.undecided, 1);
    }
  }
};

// A path that has won takes its hits, and becomes a seed unless the classifier drops it. Nothing in this stage reads which
// hits are taken.
struct make_seeds {
  GAINSMITH_FN static u32 team_size(const Batch& b) { return b.team_size; }
  GAINSMITH_FN static u32 size(const Batch& b, u32 round) { return b.count->pass.winners[round]; }

  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32) {
    const seeding::Graph graph = graph_of(b);
    const layer::team team(b.team_size);
    const seeding::Path path = b.winners[index];
    const auto points = seeding::all_points(team, graph, grid_around(b, b.nodes[path.root].outer), path);
    if (team.rank() > 0) return;
    for (const u32 point : points) b.taken[point] = 1;

    seeding::Counts counts = {};
    counts.fishbone_late = points.len() - path.layers;
    const seeding::Seed candidate = seeding::ntuplet(graph, path, points.len() - path.layers, b.detector.pass.ckf.kind);
    counts.tracks = b.detector.pass.is_first() ? Job::ntuplets::passes(candidate) : Job::later_ntuplets::passes(candidate);
    counts.rejected_ntuplets = 1 - counts.tracks;
    add_counts(b.count->seeds, counts);
    if (counts.tracks == 0) return;
    const u64 first = claim(b.count->pass.needed.seed_hits, points.len()), seed = claim(b.count->pass.needed.seeds, 1);
    if (first + points.len() > b.room.seed_hits || seed >= b.room.seeds) return;
    for (u32 k = 0; k < points.len(); ++k) b.seed_hits[first + k] = b.points[points[k]].hit;
    b.seeds[seed] = {b.point_events[points[0]], u32(first), points.len(), path.score};
    const u32 group = ckf::group_of(b.places[points[0]].z, b.places[points[0]].r, path.score);
    b.seed_ranks[seed] = {group, atomic_add(b.count->pass.groups[group], 1u)};
  }
};

// Puts like seeds side by side, so that the threads of a warp go the same way.
struct sort_seeds : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return seed_count(b); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    u32 position = b.seed_ranks[index][1];
    for (u32 group = 0; group < b.seed_ranks[index][0]; ++group) position += b.count->pass.groups[group];
    b.sorted_seeds[position] = b.seeds[index];
  }
};

}  // namespace gainsmith::stages
