// An event's hits, module by module, and on each module in stripes of one coordinate.
//
// Translated from tracking/formulas/src/ckf/hits.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "../surface.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The stripes of a module.
constexpr u32 kStripes = 16;
// A module has a start for each stripe, and its end.
constexpr u32 kModuleStarts = kStripes + 1;

struct Occupancy;
struct HitIndex;

// A hit in the order of the modules.
struct alignas(16) Entry {
  // Its local coordinates.
  Array<float, 2> local;
  // Their variances.
  Array<float, 2> variance;
};

// What an event has on one module.
struct Occupancy {
  // The number of hits.
  u32 hits;
  // The bits of the largest `stripe_variance` among them. They sort as the numbers do.
  u32 variance_bits;
};

// An event's hits, with an index that finds those near a point of a module.
struct HitIndex {
  // The hits as they were given.
  const Hit* hits;
  // The hits by module and stripe.
  const Entry* entries;
  // The position of each entry among the event's hits, which settles every tie.
  const u32* entry_hits;
  // For each module: where its stripes begin among the entries, and its end.
  const u32* starts;
  // For each module.
  const Occupancy* occupancies;
};

GAINSMITH_INLINE float across_stripes(const Edges& edges, Array<float, 2> both);
GAINSMITH_INLINE u32 stripe_of(const Edges& edges, float place);
GAINSMITH_INLINE float stripe_variance(const Surface& surface, const Edges& edges, Array<float, 2> variance);

// Of two numbers for the local coordinates, that of the one by which a module's hits are sorted.
GAINSMITH_INLINE float across_stripes(const Edges& edges, Array<float, 2> both) {
  return edges.stripe_axis == 0 ? both[0] : both[1];
}

// The stripe of a module that holds this value of that coordinate. The outer ones have no end.
GAINSMITH_INLINE u32 stripe_of(const Edges& edges, float place) {
  const auto stripes = float(kStripes);
  const auto offset = place - across_stripes(edges, edges.centre);
  return interval((offset * recip(across_stripes(edges, edges.span)) + 0.5f) * stripes, stripes);
}

// The variance of a hit's place among the stripes. It is large if that is not measured, or goes round a cylinder.
GAINSMITH_INLINE float stripe_variance(const Surface& surface, const Edges& edges, Array<float, 2> variance) {
  const auto across = across_stripes(edges, variance);
  return across > 0.0f && surface.kind != kCylinder ? across : kLarge;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
