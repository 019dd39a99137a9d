// The tables that steer the seeding, and what it counts. Lengths are in mm, from the centre of the beam spot.
//
// Translated from tracking/formulas/src/seeding/tables.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../surface.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The equal parts of a layer that each have a material of their own.
constexpr u32 kProfile = 8;

struct Pair;
struct Cuts;
struct Tables;
struct Counts;

// A layer whose hits are points in space: pixels, or in a later pass short strips.
struct Layer {
  // 1 for a barrel, and 0 for a disc.
  u32 is_barrel;
  // Its ends along it: in z for a barrel, and in r for a disc.
  Array<float, 2> extent;
  // Its ends in the other of the two.
  Array<float, 2> depth;
  // How strongly the field bends here, over how strongly it does at the beam spot.
  float bend;
  // For each part: the variance of a track's scattering angle at normal incidence, over the square of its curvature.
  Array<float, kProfile> scattering;
  // The range of the pairs in which it is the outer layer.
  Array<u32, 2> pairs;

  GAINSMITH_INLINE float incidence(float cot) const;
};

// Two layers between which doublets are made.
struct Pair {
  // The inner layer and the outer.
  Array<u32, 2> layers;
  // The part of each one's extent that is used.
  Array<Array<float, 2>, 2> windows;
  // How far along the beam a doublet may point.
  float max_z0;
};

// What holds on every layer.
struct Cuts {
  // The number of the layers that the pass uses. Those of pixels come first.
  u32 layers;
  // The largest curvature of a doublet, in 1/mm.
  float max_curvature;
  // How far from the beam a track may pass.
  float max_d0;
  // The largest `max_z0` of the pairs.
  float max_z0;
  // The variances of d0 and z0 for most tracks. For prompt ones these are the beam spot's.
  Array<float, 2> beam_variance;
  // The largest χ² of a triplet.
  float max_chi2;
  // What a layer without a hit takes from a score.
  float hole_cost;
  // The least score of an n-tuplet.
  float min_score;
  // The fewest layers of an n-tuplet.
  u32 min_layers;
  // The relative variance that the loss of energy adds to the curvature at each layer.
  float drift;
  // The share of the tracks that do not come straight from a collision.
  float displaced;
  // 1 if a track may begin at any layer, and pass so far from the beam that a doublet says little of its curvature.
  u32 is_displaced;
  // 1 if it seeds in the strips too.
  u32 has_strips;

  GAINSMITH_INLINE float softest() const;
  GAINSMITH_INLINE float d0_variance() const;
};

// A detector and its tuning, for one pass.
struct Tables {
  // The surface of each of the detector's modules.
  const Surface* surfaces;
  // The layers.
  const Layer* layers;
  // The pairs, in the order of their outer layers.
  const Pair* pairs;
  // The cuts.
  Cuts cuts;
};

// What each step made or removed.
struct Counts {
  // The hits that were binned.
  u64 pixel_hits;
  // The pairs of them that a track could join, and could follow to a third hit.
  u64 doublets;
  // The links between doublets.
  u64 triplets;
  // The links that a doublet had no room for.
  u64 pruned_links;
  // The links that were dropped for leading to the overlap hit of another's hit.
  u64 fishbone_early;
  // Those of the rest that the selector dropped.
  u64 rejected_triplets;
  // The searches that ran out of steps or of layers.
  u64 pruned_searches;
  // The searches that gave a high enough score. The next five say what became of them.
  u64 ntuplets;
  // Those that were dropped, because a better one took one of their outer two hits.
  u64 duplicates;
  // Those that were searched again, because a better one took another of their hits.
  u64 shared_hits;
  // Those that were still outbid in the last round.
  u64 undecided;
  // Those that won their hits, and that the selector dropped.
  u64 rejected_ntuplets;
  // Those that were kept.
  u64 tracks;
  // The overlap hits that those of the last two got back.
  u64 fishbone_late;
};

// The most that the square of a doublet's curvature counts for in its scattering.
GAINSMITH_INLINE float Cuts::softest() const {
  return 1.5f * this->max_curvature * this->max_curvature;
}

// The variance of d0, for a track that may be displaced.
GAINSMITH_INLINE float Cuts::d0_variance() const {
  return this->max_d0 * this->max_d0 * (1.0f / 9.0f);
}

// The distance in z from a track of this cot θ, for each mm along the layer.
GAINSMITH_INLINE float Layer::incidence(float cot) const {
  return this->is_barrel != 0 ? 1.0f : max(abs(cot), 0.1f);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
