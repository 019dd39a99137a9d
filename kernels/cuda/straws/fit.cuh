// Before and after the last fit: a track's seed at the perigee, its crossings, and its result.
#pragma once

#include "../follow/fitting.cuh"
#include "batch.cuh"

namespace gainsmith::straws {

// From the finder's state at the target. `tracking/reco/src/straws/fit.rs` explains the widening.
GAINSMITH_FN void set_seed(const tables& t, const candidate& found, follow::track& own) {
  constexpr float widening = 100;
  const auto [x, y, tx, ty, qop] = found.state;
  const auto [place, angle, momentum] = found.variances;
  const auto [cos, sin] = t.common->roll;
  const float slope = fmaxf(sqrtf(square(tx) + square(ty)), 1e-4f);
  const float perigee[5] = {(y * tx - x * ty) / slope, t.nodes[0].z - (x * tx + y * ty) / square(slope),
                            atan2f(sin * tx + cos * ty, cos * tx - sin * ty), atanf(slope), qop};
  const float variances[5] = {place, place / square(slope), angle / square(slope), angle, momentum};
  for (int k = 0; k < 5; ++k) own.perigee[k] = perigee[k], own.covariance[fit::triangle(k, k)] = widening * variances[k];
  own.chi2 = find::float_of(0x7fc00000);
}

struct prepare_fit {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->rows; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    const tables& t = b.detector;
    const follow::track& own = b.rows[index].track;
    const u32 perigee = t.common->straws, walls = t.common->walls;
    fit::track seed = follow::prepare::seed_of(own);
    seed.first = atomic_add(b.count->crossings, own.hits + walls + 1);

    fit::crossing* out = b.crossings + seed.first;
    out[seed.count++] = {perigee, 0, {}, {}, {}};
    for (u32 k = 0, on = 0, wall = 0; k < own.hits; ++k) {
      const u16 sided = b.track_hits[own.first + k];
      const hit h = b.hits[b.starts[b.rows[index].event] + (sided >> 1)];
      while (on + 1 < b.planes && t.planes[on + 1].first_straw <= h.straw) ++on;
      for (; wall < walls && t.walls[wall].z < t.planes[on].z; ++wall) {
        out[seed.count++] = {perigee + 1 + wall, t.walls[wall].x0, {}, {}, {}};
      }
      const float distance = (sided & 1 ? h.radius : -h.radius) * t.planes[on].sign;
      out[seed.count++] = {h.straw, t.planes[on].x0, {{0, 1}, {1, 0}}, {distance, 0}, {h.variance, 0, 0}};
    }
    b.seeds[index] = seed;
  }
};

struct collect_fit {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->rows; }
  GAINSMITH_FN static void run(const batch& b, u32 index, u32) { follow::collect::take(b.results[index], b.rows[index].track); }
};

}  // namespace gainsmith::straws
