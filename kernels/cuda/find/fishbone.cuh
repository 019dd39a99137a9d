// Fishbone: where modules overlap, a track leaves twin hits in one layer. The search follows one of them, and a
// finished n-tuplet gets the others back.
#pragma once

#include "grid.cuh"

namespace gainsmith::find {

constexpr float max_twin_chi2 = 16.0f;
constexpr u32 max_twins = 3;
// The variance of a doublet's direction that does not come from the layer itself, rad².
constexpr float twin_aim = 1e-5f;
// How far from the track a twin is looked for, mm.
constexpr float twin_reach = 0.4f;

// The χ² of the distance of `other` from a doublet's track at its point `p`. A twin has less than the most.
GAINSMITH_FN float twin_chi2(const tables& t, const doublet& d, const point& p, const point& other) {
  if (other.layer != p.layer || other.module == p.module) return largest;
  const float sine = fminf(fmaxf(0.5f * d.curvature * p.r, -1.0f), 1.0f), cosine = sqrtf(1.0f - sine * sine);
  const float dx = other.x - p.x, dy = other.y - p.y;
  const float out = (dx * p.x + dy * p.y) / p.r, round = (dy * p.x - dx * p.y) / p.r;
  const float step = out * cosine + round * sine;
  const float u = round * cosine - out * sine - 0.5f * d.curvature * step * step;
  const float w = other.z - p.z - d.cot * step;
  const float spread = step * step * (p.deflection(t.layers[p.layer], square(d.curvature), d.cot) + twin_aim);
  return u * u / (p.var_u + other.var_u + spread) +
         w * w / (p.var_w(d.cot) + other.var_w(d.cot) + spread * (1.0f + d.cot * d.cot));
}

// Writes a point of this doublet to `points`, and after it its best twin on each other module. Returns how many.
GAINSMITH_FN u32 gather_twins(const event& e, const doublet& d, u32 index, u32* points) {
  const point p = e.points[index];
  const layer& own = e.detector.layers[p.layer];
  const float step = (own.depth[1] - own.depth[0]) / own.incidence(d.cot);
  const float reach = twin_reach + (own.is_barrel ? step * fabsf(d.cot) : step);
  const float turn = fminf(twin_reach / p.r + step * fabsf(d.curvature), 1.0f), phi = p.phi(), along = p.along(own);
  const window w = {p.layer, {phi - turn, phi + turn}, {along - reach, along + reach}};
  u32 count = 0;
  for (points[count++] = index; count <= max_twins; ++count) {
    float best = max_twin_chi2;
    u32 best_hit = 0;
    for_rows_around(e, w, [&](u32 begin, u32 end) {
      for (u32 at = begin; at < end; ++at) {
        const point& other = e.points[at];
        const float chi2 = twin_chi2(e.detector, d, p, other);
        bool is_better = chi2 < best || (chi2 == best && other.hit < best_hit);
        for (u32 k = 1; is_better && k < count; ++k) is_better = e.points[points[k]].module != other.module;
        if (is_better) best = chi2, best_hit = other.hit, points[count] = at;
      }
    });
    if (!(best < max_twin_chi2)) break;
  }
  return count;
}

}  // namespace gainsmith::find
