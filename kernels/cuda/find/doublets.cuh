// Doublets: the pairs of hits, on paired layers, that a track from the beam spot could join.
#pragma once

#include "grid.cuh"

namespace gainsmith::find {

// How much further from the beam the outer hit must be, mm.
constexpr float min_step = 0.5f;

GAINSMITH_FN bool joins(const cut_values& cuts, float max_z0, const point& outer, const point& inner) {
  const float dx = outer.x - inner.x, dy = outer.y - inner.y, dr = outer.r - inner.r;
  const float cross = inner.x * outer.y - inner.y * outer.x, bend = 0.5f * cuts.max_curvature * outer.r * inner.r;
  return (dr > min_step) & (fabsf(inner.z * outer.r - outer.z * inner.r) <= max_z0 * dr) &
         (cross * cross <= (dx * dx + dy * dy) * (bend * bend + cuts.max_d0 * cuts.max_d0));
}

GAINSMITH_FN doublet join(const point& outer, const point& inner, u32 index) {
  const float dx = outer.x - inner.x, dy = outer.y - inner.y;
  const float sine = (inner.x * outer.y - inner.y * outer.x) / (inner.r * outer.r);
  const float inverse_length = 1.0f / sqrtf(dx * dx + dy * dy);
  const float cot = (outer.z - inner.z) * inverse_length / arc_over_chord(sine);
  return {index, 2.0f * sine * inverse_length, cot, inverse_length};
}

GAINSMITH_FN u32 bucket_of(const cut_values& cuts, const point& outer, float cot) {
  return interval_of((cot * outer.r - outer.z + cuts.max_z0) * (0.5f * buckets / cuts.max_z0), buckets);
}

// The part of a pair's inner layer that holds every partner of an outer point. False if there is none.
GAINSMITH_FN bool window_of(const tables& t, const pair& p, const point& outer, float phi, window& w) {
  const float own = outer.along(t.layers[outer.layer]);
  if (own < p.outer_window[0] || own > p.outer_window[1]) return false;
  const layer& inner = t.layers[p.inner];
  float low = largest, high = -largest;
  for (int corner = 0; corner < 4; ++corner) {
    const float depth = inner.depth[corner / 2], z0 = corner % 2 ? p.max_z0 : -p.max_z0;
    const float along = inner.is_barrel                          ? z0 + (outer.z - z0) * depth / outer.r
                        : (depth - z0) * (outer.z - depth) > 0.0f ? outer.r * (depth - z0) / (outer.z - z0)
                                                                  : 0.0f;
    low = fminf(low, along), high = fmaxf(high, along);
  }
  low = fmaxf(low, p.inner_window[0]), high = fminf(high, p.inner_window[1]);
  const float r = fmaxf(inner.is_barrel ? inner.depth[0] : low, 1.0f);
  const float half = sqrtf(0.25f * square(t.cuts.max_curvature) + square(t.cuts.max_d0 / (r * outer.r)));
  const float turn = arcsine(fminf(half * outer.r, 1.0f)) - arcsine(fminf(half * r, 0.7f));
  w = {p.inner, {phi - turn, phi + turn}, {low, high}};
  return low <= high && r < outer.r;
}

// Calls `visit(begin, end, max_z0)` with each range of points in which partners of this one may lie.
template <class Visit>
GAINSMITH_FN void for_ranges_of(const event& e, const point& outer, Visit visit) {
  const layer& own = e.detector.layers[outer.layer];
  const float phi = outer.phi();
  for (u32 index = own.pairs[0]; index < own.pairs[1]; ++index) {
    const pair& p = e.detector.pairs[index];
    window w;
    if (!window_of(e.detector, p, outer, phi, w)) continue;
    for_rows_around(e, w, [&](u32 begin, u32 end) { visit(begin, end, p.max_z0); });
  }
}

// Calls `visit(doublet, bucket)` with each doublet of an outer point.
template <class Visit>
GAINSMITH_FN void for_doublets_of(const event& e, const point& outer, Visit visit) {
  for_ranges_of(e, outer, [&](u32 begin, u32 end, float max_z0) {
    for (u32 other = begin; other < end; ++other) {
      const point& inner = e.points[other];
      if (!joins(e.detector.cuts, max_z0, outer, inner)) continue;
      const doublet made = join(outer, inner, other);
      visit(made, bucket_of(e.detector.cuts, outer, made.cot));
    }
  });
}

// Counts a point's doublets in each bucket, finds room for them, and then writes them.
struct make_doublets {
  GAINSMITH_FN static u32 size(const event& e) { return static_cast<u32>(e.count->made.pixel_hits); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    const point outer = e.points[index];
    u64 tries = 0;
    for_ranges_of(e, outer, [&](u32 begin, u32 end, float) { tries += end - begin; });
    if (tries > 0 && atomic_add(e.count->doublets_tried, tries) + tries > max_doublets) return;

    fan own = {};
    u32 total = 0;
    for_doublets_of(e, outer, [&](const doublet& made, u32 bucket) {
      ++own.starts[bucket], ++total;
      own.inverse_length = fmaxf(own.inverse_length, made.inverse_length);
    });
    u32 start = total > 0 ? static_cast<u32>(atomic_add<u64>(e.count->made.doublets, total)) : 0;
    for (u32& bucket : own.starts) {
      const u32 size = bucket;
      bucket = start, start += size;
    }
    e.fans[index] = own;
    if (total == 0 || start > e.room.doublets) return;
    for_doublets_of(e, outer, [&](const doublet& made, u32 bucket) {
      const u32 at = own.starts[bucket]++;
      e.doublets[at] = made;
      e.nodes[at] = {index, 0, 0, 0, 0, 0};
    });
  }
};

}  // namespace gainsmith::find
