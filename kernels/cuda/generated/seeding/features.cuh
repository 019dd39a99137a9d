// The features of triplets and n-tuplets. `docs/reference/selector.md` says what each is.
//
// Translated from tracking/formulas/src/seeding/features.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../catalogue.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "graph.cuh"
#include "kinks.cuh"
#include "point.cuh"
#include "search.cuh"
#include "tables.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The features that come before those of the hits.
constexpr u32 kSeedFeatures = 15;

// A triplet or an n-tuplet, as a classifier sees it.
struct Seed {
  // The first features of the catalogue.
  Array<float, kSeedFeatures> features;
  // All the points of the pass.
  const Point* points;
  // Its own, from the outside in.
  List<u32, kMaxNtupletLayers> own;

  GAINSMITH_INLINE float feature(u32 position) const;
};

GAINSMITH_INLINE Seed triplet(const Tables& tables, const Point* points, const Node& node, const Link& link,
    bool is_continued);
GAINSMITH_INLINE Seed ntuplet(const Graph& graph, const Path& path, u32 overlap_hits, u32 pass);
GAINSMITH_INLINE Array<float, kSeedFeatures> end_features(const Tables& tables, Array<Doublet, 2> ends, Array<float,
    2> levers, const Point& inner);

// The feature at this position in the catalogue. Those of a hit that it lacks are 0.
GAINSMITH_INLINE float Seed::feature(u32 position) const {
  if (position < kSeedFeatures) {
    return this->features[position];
  }
  const auto hit = (position - kSeedFeatures) / kHitFeatures;
  if (hit >= this->own.len()) {
    return 0.0f;
  }
  const auto& at = this->points[this->own[this->own.len() - 1 - hit]].at;
  return hit_feature(Vec3{at.x, at.y, at.z}, (position - kSeedFeatures) % kHitFeatures);
}

// One link of a node. `is_continued` says whether a node further out links to this one.
GAINSMITH_INLINE Seed triplet(const Tables& tables, const Point* points, const Node& node, const Link& link,
    bool is_continued) {
  const auto& outer = points[node.outer];
  const auto& middle = points[node.middle];
  const auto& inner = points[link.inner];
  const auto kinks = Kinks::make(tables.cuts, tables.layers[middle.layer], outer, middle);
  const auto first = kinks.first;
  const auto second = Doublet::make(tables.cuts, middle.at, inner.at);
  const auto bend = kinks.bend(second, inner.at.r);
  const auto cot_variance = kinks.cot_variance(second.inverse_length);
  const auto window = sqrt(cot_variance * bend.variance) * recip(square(second.inverse_length));
  const auto incidence = tables.layers[inner.layer].incidence(second.cot);

  auto features = end_features(tables, array_of(first, second),
      array_of(outer.at.r * middle.at.r, middle.at.r * inner.at.r), inner);
  features[6] = rough_log(square(second.cot - first.cot) * recip(cot_variance) + 0.25f);
  features[7] = rough_log(square(bend.kink) * recip(bend.variance) + 0.25f);
  features[8] = rough_log(window * inner.density * recip(incidence));
  features[9] = -rough_log(first.inverse_length);
  features[10] = -rough_log(second.inverse_length);
  features[11] = float(2 * u32(link.next != kNone) + u32(is_continued));
  List<u32, kMaxNtupletLayers> own;
  own.push(node.outer);
  own.push(node.middle);
  own.push(link.inner);
  return Seed{features, points, own};
}

// A path that has won its hits in a pass of this kind, and has got so many overlap hits back.
GAINSMITH_INLINE Seed ntuplet(const Graph& graph, const Path& path, u32 overlap_hits, u32 pass) {
  const auto points = points_of(graph, path);
  const auto& outer = graph.points[points[0]];
  const auto& after = graph.points[points[1]];
  const auto& before = graph.points[points[points.len() - 2]];
  const auto& inner = graph.points[points[points.len() - 1]];
  const auto& cuts = graph.tables.cuts;
  const auto ends = array_of(Doublet::make(cuts, outer.at, after.at), Doublet::make(cuts, before.at, inner.at));

  auto features = end_features(graph.tables, ends, array_of(outer.at.r * after.at.r, before.at.r * inner.at.r), inner);
  features[6] = min(path.score, 20.0f);
  features[7] = float(min(path.layers, 7u));
  features[8] = float(min(overlap_hits, 5u));
  features[9] = float(path.shared);
  features[10] = float(holes(graph.tables, inner, outer, ends[0].cot, path.layers));
  features[11] = rough_log(outer.at.r);
  features[12] = float(pass);
  return Seed{features, graph.points, points};
}

// The features that follow from the outermost and the innermost doublet, and the product of each one's radii.
GAINSMITH_INLINE Array<float, kSeedFeatures> end_features(const Tables& tables, Array<Doublet, 2> ends, Array<float,
    2> levers, const Point& inner) {
  const auto first = ends[0];
  const auto last = ends[1];
  // A track that misses the beam by d0 seems to have another curvature in each doublet.
  const auto d0 = 0.5f * (last.curvature - first.curvature) * levers[0] * levers[1] * recip(levers[0] - levers[1]);
  auto features = filled<kSeedFeatures>(0.0f);
  features[0] = rough_log(abs(first.curvature) * recip(tables.cuts.max_curvature) + 0.02f);
  features[1] = rough_log(1.0f + abs(first.cot));
  features[2] = abs(inner.at.z - last.cot * inner.at.r);
  features[3] = rough_log(abs(d0) + 0.01f);
  features[4] = rough_log(inner.at.r);
  features[5] = rough_log(inner.density);
  features[13] = first.curvature;
  features[14] = first.cot;
  return features;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
