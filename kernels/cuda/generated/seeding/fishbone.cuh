// Fishbone: where modules overlap, a track leaves several hits in one layer. The search follows one of them, and a
// finished n-tuplet gets the others back.
//
// Translated from tracking/formulas/src/seeding/fishbone.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "grid.cuh"
#include "point.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// Two hits are of one track if their distance across it has less than this χ².
constexpr float kOverlapChi2 = 16.0f;
// The variance of a doublet's direction that does not come from the layer itself, in rad².
constexpr float kDirectionVariance = 1e-5f;
// How far from the track an overlap hit is looked for, in mm.
constexpr float kOverlapReach = 0.4f;

GAINSMITH_INLINE float overlap_chi2(const Tables& tables, const Doublet& doublet, const Point& point, const Point&
    other);
GAINSMITH_INLINE Array<u32, kMaxOverlap> with_overlap_hits(const Tables& tables, const Grid& grid, const Doublet&
    doublet, u32 index);
GAINSMITH_INLINE bool has_module(const Grid& grid, const Array<u32, kMaxOverlap>& points, u32 module);

// The χ² of the distance of `other` from a doublet's track at one of its points. It is large unless `other` lies on
// another module of that point's layer.
GAINSMITH_INLINE float overlap_chi2(const Tables& tables, const Doublet& doublet, const Point& point, const Point&
    other) {
  if (other.layer != point.layer || other.module == point.module) {
    return kLarge;
  }
  const auto curvature = doublet.curvature;
  const auto cot = doublet.cot;
  const auto sin = clamp(0.5f * curvature * point.at.r, -1.0f, 1.0f);
  const auto heading = (point.at.xy() * recip(point.at.r)).turned(sqrt(1.0f - sin * sin), sin);
  const auto offset = other.at.xy() - point.at.xy();
  const auto step = heading.dot(offset);
  const auto u = heading.cross(offset) - 0.5f * curvature * step * step;
  const auto w = other.at.z - point.at.z - cot * step;
  const auto& cuts = tables.cuts;
  const auto& layer = tables.layers[point.layer];
  const auto deflection = point.deflection(layer, min(square(curvature), cuts.softest()), cot);
  const auto spread = step * step * (deflection + kDirectionVariance);
  auto var_u = point.var_across(cuts, heading) + other.var_across(cuts, heading) + spread;
  if (cuts.is_displaced != 0) {
    // The heading is that of a track from the beam.
    var_u += cuts.d0_variance() * square(step * recip(square(point.at.r) * doublet.inverse_length));
  }
  return u * u * recip(var_u) + w * w * recip(point.var_w(cot) + other.var_w(cot) + spread * (1.0f + cot * cot));
}

// A point of this doublet, after it its best overlap hit on each other module, and then `NONE`.
GAINSMITH_INLINE Array<u32, kMaxOverlap> with_overlap_hits(const Tables& tables, const Grid& grid, const Doublet&
    doublet, u32 index) {
  const auto& point = grid.points[index];
  const auto& layer = tables.layers[point.layer];
  const auto step = (layer.depth[1] - layer.depth[0]) * recip(layer.incidence(doublet.cot));
  const auto reach = kOverlapReach + (layer.is_barrel != 0 ? step * abs(doublet.cot) : step);
  const auto turn = min(kOverlapReach * recip(point.at.r) + step * abs(doublet.curvature), 1.0f);
  const auto along = point.at.along(layer);
  const auto bins = Bins::around(layer, point.at.phi(), turn, array_of(along - reach, along + reach));

  auto found = filled<kMaxOverlap>(kNone);
  found[0] = index;
  for (u32 slot = 1; slot < kMaxOverlap; ++slot) {
    auto best = kNone;
    auto least = kOverlapChi2;
    auto matches = 0u;
    for (u32 row = bins.rows[0]; row < bins.rows[1]; ++row) {
      const auto parts = grid.range(point.layer, row, bins);
      const auto begin = parts[0];
      const auto end = parts[1];
      for (u32 at = begin; at < end; ++at) {
        const auto& other = grid.points[at];
        const auto chi2 = overlap_chi2(tables, doublet, point, other);
        if (chi2 < kOverlapChi2 && !has_module(grid, found, other.module)) {
          matches += 1;
          if (chi2 < least || (chi2 == least && other.hit < grid.points[best].hit)) {
            best = at;
            least = chi2;
          }
        }
      }
    }
    found[slot] = best;
    if (matches < 2) {
      break;
    }
  }
  return found;
}

GAINSMITH_INLINE bool has_module(const Grid& grid, const Array<u32, kMaxOverlap>& points, u32 module) {
  for (const auto& point : points) {
    if (point != kNone && grid.points[point].module == module) {
      return true;
    }
  }
  return false;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
