// Doublets: the pairs of hits, on paired layers, that a track from the beam spot could join.
//
// Translated from tracking/formulas/src/seeding/doublet.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "grid.cuh"
#include "point.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The position of the inner layer in a pair's arrays.
constexpr u32 kInner = 0;
// The position of the outer layer in a pair's arrays.
constexpr u32 kOuter = 1;
// How much further from the beam the outer hit must be, in mm.
constexpr float kMinStep = 0.5f;
// The sine of the largest angle between a doublet and the radius at its inner hit.
constexpr float kMaxSine = 0.8f;
// The share by which the series for the arcsine falls short there.
constexpr float kSeriesError = 0.012f;

// The helix through the beam and two points.
struct Doublet {
  // The curvature in 1/mm, which is positive for an anticlockwise turn.
  float curvature;
  // cot θ.
  float cot;
  // The reciprocal of the distance between the points in the bending plane.
  float inverse_length;

  GAINSMITH_INLINE static Doublet make(const Cuts& cuts, const Place& outer, const Place& inner);
};

GAINSMITH_INLINE bool is_in_window(const Tables& tables, const Pair& pair, u32 side, const Place& point);
GAINSMITH_INLINE bool joins(const Tables& tables, const Pair& pair, const Place& outer, const Place& inner);
GAINSMITH_INLINE Bins partner_bins(const Tables& tables, const Pair& pair, u32 side, const Place& point, float phi);
GAINSMITH_INLINE float line_crossing(bool is_barrel, float depth, u32 side, const Place& point, float z0);

// The doublet of two points. A displaced track seems to curve more than it can, which must not lengthen its arc.
GAINSMITH_INLINE Doublet Doublet::make(const Cuts& cuts, const Place& outer, const Place& inner) {
  const auto chord = outer.xy() - inner.xy();
  const auto sine = inner.xy().cross(outer.xy()) * recip(inner.r * outer.r);
  const auto inverse_length = rsqrt(chord.dot(chord));
  const auto most = chord.dot(chord) * inverse_length * (0.5f * cuts.max_curvature);
  const auto cot = (outer.z - inner.z) * inverse_length * recip(arc_over_chord(min(abs(sine), most)));
  return Doublet{2.0f * sine * inverse_length, cot, inverse_length};
}

// Whether a point lies in the part of its layer that a pair uses. `side` is `INNER` or `OUTER`.
GAINSMITH_INLINE bool is_in_window(const Tables& tables, const Pair& pair, u32 side, const Place& point) {
  const auto along = point.along(tables.layers[pair.layers[side]]);
  return (along > pair.windows[side][0]) & (along < pair.windows[side][1]);
}

// Whether two points in the windows of a pair make a doublet.
GAINSMITH_INLINE bool joins(const Tables& tables, const Pair& pair, const Place& outer, const Place& inner) {
  const auto chord = outer.xy() - inner.xy();
  const auto step = outer.r - inner.r;
  const auto bend = outer.r * inner.r * (0.5f * tables.cuts.max_curvature);
  // So far from the beam may the line through both points pass.
  const auto miss = min(bend * bend + square(tables.cuts.max_d0), square(inner.r * kMaxSine));
  return (step > kMinStep) & (abs(inner.z * outer.r - outer.z * inner.r) < step * pair.max_z0) &
      (square(inner.xy().cross(outer.xy())) < chord.dot(chord) * miss);
}

// The bins on one side of a pair that hold every partner of a point on its other side. `phi` is the point's azimuth.
GAINSMITH_INLINE Bins partner_bins(const Tables& tables, const Pair& pair, u32 side, const Place& point, float phi) {
  const auto& layer = tables.layers[pair.layers[side]];
  auto low = kLarge;
  auto high = -kLarge;
  GAINSMITH_UNROLL
  for (u32 corner = 0; corner < 4u; ++corner) {
    const auto z0 = corner % 2 == 0 ? -pair.max_z0 : pair.max_z0;
    const auto along = line_crossing(layer.is_barrel != 0, layer.depth[corner / 2], side, point, z0);
    low = min(low, along);
    high = max(high, along);
  }
  // A line from right below the point meets a disc as far out as it likes.
  if (side == kOuter && layer.is_barrel == 0) {
    high = abs(point.z) < pair.max_z0 ? kLarge : high;
  }
  low = max(low, pair.windows[side][0]);
  high = min(high, pair.windows[side][1]);

  const auto on_disc = side == kInner ? max(low, layer.extent[0]) : min(high, layer.extent[1]);
  auto radii = array_of(point.r, point.r);
  radii[side] = layer.is_barrel != 0 ? layer.depth[side] : on_disc;
  const auto near = max(radii[kInner], 1.0f);
  const auto far = radii[kOuter];
  const auto displaced = recip(near * far) * tables.cuts.max_d0;
  const auto half = sqrt(square(displaced) + 0.25f * square(tables.cuts.max_curvature));
  const auto sine = min(half * far, kMaxSine);
  const auto turn = arcsine(sine) * (1.0f + kSeriesError * square(square(sine * (1.0f / kMaxSine)))) -
      arcsine(sine * near * recip(far));

  auto bins = Bins::around(layer, phi, turn, array_of(low, high));
  const auto has_any = is_in_window(tables, pair, 1 - side, point) & (low < high) & (near < far);
  bins.rows[1] = has_any ? bins.rows[1] : bins.rows[0];
  return bins;
}

// Where along a layer at this depth the straight line from `z0` on the beam through a point meets it.
GAINSMITH_INLINE float line_crossing(bool is_barrel, float depth, u32 side, const Place& point, float z0) {
  if (is_barrel) {
    return (point.z - z0) * depth * recip(point.r) + z0;
  }
  const auto r = point.r * (depth - z0) * recip(point.z - z0);
  if (side == kInner) {
    return (point.z - depth) * (depth - z0) > 0.0f ? r : 0.0f;
  }
  return r > 0.0f ? r : kLarge;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
