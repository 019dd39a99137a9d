// Ambiguity resolution. Paths bid for their hits with their scores, and one that wins all its hits becomes an
// n-tuplet. The others search again among the hits that are left.
//
// Translated from tracking/formulas/src/seeding/ambiguity.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "fishbone.cuh"
#include "graph.cuh"
#include "grid.cuh"
#include "search.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The most hits of an n-tuplet.
constexpr u32 kMaxNtupletHits = kMaxNtupletLayers * kMaxOverlap;
// A node that one further out links to is likely part of a longer path, and joins only in the second round. So the
// first is won only by a score this far above the least.
constexpr float kSure = 8.0f;

GAINSMITH_INLINE Path unsearched(u32 root);
GAINSMITH_INLINE bool is_free(const Graph& graph, u32 root);
GAINSMITH_INLINE bool renew(const Graph& graph, Path& path, Counts& counts);
GAINSMITH_INLINE u64 bid_of(const Graph& graph, const Path& path, u32 round);
GAINSMITH_INLINE bool has_won(const Graph& graph, const Path& path, const u64* bids, u32 round);
template <class Team> GAINSMITH_INLINE List<u32, kMaxNtupletHits> all_points(const Team& team, const Graph& graph,
    const Grid& grid, const Path& path);

// The path of a node that has not searched yet.
GAINSMITH_INLINE Path unsearched(u32 root) {
  auto path = Path{};
  path.root = root;
  return path;
}

// Whether a path that is long enough may begin at a node, neither of whose hits is taken.
GAINSMITH_INLINE bool is_free(const Graph& graph, u32 root) {
  const auto node = graph.nodes[root];
  auto goes_on = node.links > 0 && graph.tables.cuts.min_layers <= 3;
  for (u32 k = 0; k < (goes_on ? 0u : node.links); ++k) {
    goes_on |= graph.links[node.first_link + k].next != kNone;
  }
  return goes_on && graph.taken[node.outer] == 0 && graph.taken[node.middle] == 0;
}

// Keeps a path if none of its hits has been taken since it was found, and otherwise searches. False if none is left.
GAINSMITH_INLINE bool renew(const Graph& graph, Path& path, Counts& counts) {
  if (!is_free(graph, path.root)) {
    counts.duplicates += u64(path.layers > 0);
    return false;
  }
  if (path.layers > 0) {
    auto taken = 0u;
    for (const auto& point : points_of(graph, path)) {
      taken += u32(graph.taken[point]);
    }
    if (taken == path.shared) {
      return true;
    }
    counts.shared_hits += 1;
  }
  path = best_path(graph, path.root, counts);
  counts.ntuplets += u64(path.layers > 0);
  return path.layers > 0;
}

// What a path bids for each of its free hits, or 0. A later round outbids an earlier one, and the hits themselves
// settle a tie.
GAINSMITH_INLINE u64 bid_of(const Graph& graph, const Path& path, u32 round) {
  const auto node = graph.nodes[path.root];
  const auto surplus = path.score - graph.tables.cuts.min_score;
  if (round == 0 && surplus <= kSure) {
    return 0u;
  }
  const auto tie = (graph.points[node.outer].hit * 0x9e37'79b1) ^ graph.points[node.middle].hit;
  return (u64(round) << 60) | (u64(to_bits(surplus) >> 3) << 32) | u64(tie);
}

// Whether a path has the highest bid for each of its free hits. A hit that was taken has no bid of this round.
GAINSMITH_INLINE bool has_won(const Graph& graph, const Path& path, const u64* bids, u32 round) {
  const auto bid = bid_of(graph, path, round);
  if (bid == 0) {
    return false;
  }
  auto won = 0u;
  for (const auto& point : points_of(graph, path)) {
    won += u32(bids[point] == bid);
  }
  return won + path.shared == path.layers;
}

// The late fishbone: a path's points from the outside in, each followed by its overlap hits. Each member of the team
// takes some of the layers.
template <class Team> GAINSMITH_INLINE List<u32, kMaxNtupletHits> all_points(const Team& team, const Graph& graph,
    const Grid& grid, const Path& path) {
  const auto points = points_of(graph, path);
  auto first = 0u;
  List<u32, kMaxNtupletHits> all;
  GAINSMITH_ROLLED
  while (first < path.layers) {
    const auto layer = min(first + team.rank(), path.layers - 1);
    const auto& outer = grid.points[points[max(layer, 1u) - 1]];
    const auto& inner = grid.points[points[max(layer, 1u)]];
    const auto found = with_overlap_hits(graph.tables, grid, Doublet::make(graph.tables.cuts, outer.at, inner.at),
        points[layer]);
    for (u32 member = 0; member < min(team.size(), path.layers - first); ++member) {
      const auto shared = team.share(found, member);
      for (const auto& point : shared) {
        if (point != kNone) {
          all.push(point);
        }
      }
    }
    first += team.size();
  }
  return all;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
