// N-tuplets: a depth-first search along the links, for the best n-tuplet that begins with a node.
//
// Translated from tracking/formulas/src/seeding/search.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "filter.cuh"
#include "graph.cuh"
#include "point.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The bits in which a path notes each link that it takes.
constexpr u32 kChoiceBits = 3;
// A path is given up at a layer that another has reached with a score higher by this much.
constexpr float kBehind = 1.0f;
// It is also given up at a hit that lowers its score by this much.
constexpr float kUnlikely = 8.0f;
// What a hit that another n-tuplet has adds to a score, at best.
constexpr float kSharedGain = -1.0f;

struct Visit;
struct Record;

// A path inward from a node.
struct Path {
  // Which link it takes at each step, from the lowest bits up.
  u64 choices;
  // The node at which it begins.
  u32 root;
  // The number of its hits, or 0 if there is no such path.
  u32 layers;
  // Its hits that were taken when it was found: one at most.
  u32 shared;
  // The logarithm of the odds that it is a track.
  float score;
};

// A point at which the search has arrived.
struct Visit {
  Filter filter;
  // The way here, as a [`Path`] has it.
  u64 choices;
  u32 layers;
  u32 point;
  u32 first_link;
  u32 links;
  u32 tried;
  u32 shared;
  // Whether a link raises the score, so that no path ends here.
  bool goes_on;

  GAINSMITH_INLINE static Visit make(const Graph& graph, const Filter& filter, u32 point, u32 node, u32 shared);
};

// The best merit with which a layer was reached.
struct Record {
  u32 layer;
  float merit;
};

GAINSMITH_INLINE Path best_path(const Graph& graph, u32 root, Counts& counts);
GAINSMITH_INLINE List<u32, kMaxNtupletLayers> points_of(const Graph& graph, const Path& path);
GAINSMITH_INLINE u32 holes(const Tables& tables, const Point& first, const Point& last, float cot, u32 layers);
GAINSMITH_INLINE float merit(const Tables& tables, float score, u32 layers);
GAINSMITH_INLINE bool keeps_up(List<Record, kMaxPixelLayers>& records, u32 layer, float reached);

GAINSMITH_INLINE Visit Visit::make(const Graph& graph, const Filter& filter, u32 point, u32 node, u32 shared) {
  auto visit = Visit{filter, 0u, 2u, point, 0u, 0u, 0u, shared, false};
  if (node != kNone) {
    visit.first_link = graph.nodes[node].first_link;
    visit.links = graph.nodes[node].links;
  }
  return visit;
}

// The best path from a node, which has no layers unless its score is high enough.
GAINSMITH_INLINE Path best_path(const Graph& graph, u32 root, Counts& counts) {
  const auto& tables = graph.tables;
  const auto node = graph.nodes[root];
  const auto& outer = graph.points[node.outer];
  const auto& middle = graph.points[node.middle];
  const auto doublet = Doublet::make(tables.cuts, outer.at, middle.at);
  auto here = Visit::make(graph, Filter::make(tables, outer, middle, doublet), node.middle, root, 0u);
  List<Visit, kMaxNtupletLayers> stack;
  List<Record, kMaxPixelLayers> records;
  auto best = Path{0u, root, 0u, 0u, -kLarge};
  auto steps = 0u;
  auto is_pruned = false;
  auto innermost = node.middle;
  for (;;) {
    const auto layers = here.layers;
    if (here.tried == here.links || layers == kMaxNtupletLayers || steps == kMaxSearchSteps) {
      is_pruned |= here.tried < here.links;
      if (!here.goes_on && layers - here.shared >= 3 && layers >= tables.cuts.min_layers) {
        const auto score = here.filter.final_score(tables, graph.points[here.point]);
        if (merit(tables, score, layers) > merit(tables, best.score, best.layers)) {
          best = Path{here.choices, root, layers, here.shared, score};
          innermost = here.point;
        }
      }
      if (stack.is_empty()) {
        break;
      }
      here = stack[stack.len() - 1];
      stack.pop();
      continue;
    }
    const auto link = graph.links[here.first_link + here.tried];
    const auto& inner = graph.points[link.inner];
    const auto is_shared = graph.taken[link.inner] != 0;
    here.tried += 1;
    const auto ends_early = link.next == kNone && layers + 1 < tables.cuts.min_layers;
    if (ends_early || (is_shared && here.shared > 0)) {
      continue;
    }
    steps += 1;
    auto after = here.filter.step(tables, graph.points[here.point], inner);
    if (is_shared) {
      after.score = min(after.score, here.filter.score) + kSharedGain;
    }
    here.goes_on |= after.score > here.filter.score;
    if (after.score > here.filter.score - kUnlikely && keeps_up(records, inner.layer,
        merit(tables, after.score, layers + 1))) {
      const auto choices = here.choices | (u64(here.tried - 1) << (kChoiceBits * (layers - 2)));
      // Most points have one link, and nothing to come back for.
      if (here.tried < here.links || !here.goes_on) {
        stack.push(here);
      }
      here = Visit::make(graph, after, link.inner, link.next, here.shared + u32(is_shared));
      here.choices = choices;
      here.layers = layers + 1;
    }
  }
  counts.pruned_searches += u64(is_pruned);
  if (best.score >= tables.cuts.min_score) {
    const auto& first = graph.points[innermost];
    best.score -= tables.cuts.hole_cost * float(holes(tables, first, outer, doublet.cot, best.layers));
  }
  if (best.score < tables.cuts.min_score) {
    best.layers = 0;
  }
  return best;
}

// The points of a path, from the outside in.
GAINSMITH_INLINE List<u32, kMaxNtupletLayers> points_of(const Graph& graph, const Path& path) {
  auto node = path.root;
  auto choices = path.choices;
  List<u32, kMaxNtupletLayers> points;
  points.push(graph.nodes[node].outer);
  points.push(graph.nodes[node].middle);
  GAINSMITH_ROLLED
  while (points.len() < path.layers) {
    const auto link = graph.links[graph.nodes[node].first_link + choices % u64(kMaxLinks)];
    points.push(link.inner);
    node = link.next;
    choices >>= kChoiceBits;
  }
  return points;
}

// The layers that a track crosses without a hit, if it has so many with one, from `first` out to `last`. All beyond
// that count as one, since a track can end.
GAINSMITH_INLINE u32 holes(const Tables& tables, const Point& first, const Point& last, float cot, u32 layers) {
  const auto z0 = last.at.z - cot * last.at.r;
  const auto tan = recip(cot);
  const auto may_start_late = tables.cuts.is_displaced != 0;
  auto inside = 1 + u32(may_start_late);
  auto goes_on = false;
  for (u32 number = 0; number < tables.cuts.layers; ++number) {
    const auto& layer = tables.layers[number];
    const auto depth = 0.5f * (layer.depth[0] + layer.depth[1]);
    const auto r = layer.is_barrel != 0 ? depth : (depth - z0) * tan;
    const auto along = layer.is_barrel != 0 ? z0 + cot * r : r;
    // Its edges are ragged.
    const auto edge = 0.02f * (layer.extent[1] - layer.extent[0]);
    const auto is_crossed = (number != last.layer) & (along > layer.extent[0] + edge) &
        (along < layer.extent[1] - edge);
    const auto has_started = !may_start_late || (number != first.layer && r > first.at.r);
    inside += u32(is_crossed & has_started & (r < last.at.r));
    goes_on |= is_crossed & (r > last.at.r);
  }
  return max(inside, layers) - layers + u32(goes_on);
}

// A score by which paths of any length can be compared, since each hit is one hole less.
GAINSMITH_INLINE float merit(const Tables& tables, float score, u32 layers) {
  return score + tables.cuts.hole_cost * float(layers);
}

// Whether a path that reaches a layer with this merit is not too far behind the best that did.
GAINSMITH_INLINE bool keeps_up(List<Record, kMaxPixelLayers>& records, u32 layer, float reached) {
  for (u32 k = 0; k < records.len(); ++k) {
    if (records[k].layer == layer) {
      records[k].merit = max(records[k].merit, reached);
      return reached > records[k].merit - kBehind;
    }
  }
  records.push(Record{layer, reached});
  return true;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
