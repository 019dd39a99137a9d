// The graph whose nodes are doublets, each linked to the hits that may continue it inward.
//
// Translated from tracking/formulas/src/seeding/graph.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "fishbone.cuh"
#include "point.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// An overlap hit lies beside the doublet's line by no more than this angle in rad and this many mm, which is quick to test.
constexpr float kMaxTurn = 0.5f;
constexpr float kMaxOffset = 1.0f;

struct Link;
struct RankedLink;
struct Graph;

// A doublet that has links.
struct alignas(16) Node {
  // Its outer point.
  u32 outer;
  // Its inner point, which is the middle one of its triplets.
  u32 middle;
  // Where its links begin. The best comes first.
  u32 first_link;
  // The number of its links.
  u32 links;
};

// A step inward from a node.
struct alignas(8) Link {
  // The point that it leads to.
  u32 inner;
  // The node of the doublet that ends there, or `NONE` if that has no links.
  u32 next;
};

// A link with what ranks it.
struct RankedLink {
  // The link.
  Link link;
  // The χ² of its triplet.
  float chi2;
  // The hit that it leads to.
  u32 hit;

  GAINSMITH_INLINE bool beats(const RankedLink& other) const;
};

// The points and the links of an event, and which points n-tuplets have taken.
struct Graph {
  Tables tables;
  const Point* points;
  const Node* nodes;
  const Link* links;
  const u8* taken;
};

GAINSMITH_INLINE void rank_link(List<RankedLink, kMaxLinks>& best, RankedLink link, Counts& counts);
GAINSMITH_INLINE List<Link, kMaxLinks> distinct_links(const Tables& tables, const Point* points, const Point& middle,
    const List<RankedLink, kMaxLinks>& best, Counts& counts);

GAINSMITH_INLINE bool RankedLink::beats(const RankedLink& other) const {
  return this->chi2 < other.chi2 || (this->chi2 == other.chi2 && this->hit < other.hit);
}

// Puts a link into its place among the best of a doublet.
GAINSMITH_INLINE void rank_link(List<RankedLink, kMaxLinks>& best, RankedLink link, Counts& counts) {
  if (best.is_full()) {
    counts.pruned_links += 1;
    if (!link.beats(best[kMaxLinks - 1])) {
      return;
    }
    best.pop();
  }
  auto at = best.len();
  best.push(link);
  GAINSMITH_ROLLED
  while (at > 0 && link.beats(best[at - 1])) {
    best[at] = best[at - 1];
    at -= 1;
  }
  best[at] = link;
}

// The early fishbone: of a doublet's links that lead to overlap hits, only that to the outermost stays.
GAINSMITH_INLINE List<Link, kMaxLinks> distinct_links(const Tables& tables, const Point* points, const Point& middle,
    const List<RankedLink, kMaxLinks>& best, Counts& counts) {
  List<Link, kMaxLinks> kept;
  for (const auto& ranked : best) {
    const auto& point = points[ranked.link.inner];
    auto is_hidden = false;
    for (const auto& rival : best) {
      const auto& other = points[rival.link.inner];
      const auto offset = other.at.xy() - point.at.xy();
      const auto chord = middle.at.xy() - point.at.xy();
      const auto is_in_line = square(chord.cross(offset)) < square(chord.dot(offset) * kMaxTurn) +
          chord.dot(chord) * square(kMaxOffset);
      const auto is_outer = (other.at.r > point.at.r) | ((other.at.r == point.at.r) & (other.hit > point.hit));
      if (is_in_line & is_outer) {
        is_hidden |= overlap_chi2(tables, Doublet::make(tables.cuts, middle.at, point.at), point, other) < kOverlapChi2;
      }
    }
    if (!is_hidden) {
      kept.push(ranked.link);
    }
  }
  counts.triplets += u64(best.len());
  counts.fishbone_early += u64(best.len() - kept.len());
  return kept;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
