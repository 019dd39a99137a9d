// Before and after the last fit: a track's hit indices become crossings, and its result goes into its row.
// `tracking/reco/src/material.rs` lays the material in the same way.
#pragma once

#include "event.cuh"

namespace gainsmith::follow {

struct prepare {
  static constexpr float nanosecond = 299.792458f;

  GAINSMITH_FN static u32 size(const event& e) { return e.track_room; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    fit::track seed = {};
    if (index < e.count->made.tracks) {
      const track own = e.tracks[index];
      seed = seed_of(own);
      seed.first = atomic_add(e.count->crossings, own.hits + 2);
      seed.count = cross(e, own, e.crossings + seed.first);
    }
    e.seeds[index] = seed;
  }

  // Without its crossings.
  GAINSMITH_FN static fit::track seed_of(const track& own) {
    fit::track made = {};
    for (int k = 0; k < 5; ++k) made.seed.parameters[k] = own.perigee[k];
    for (int k = 0; k < 15; ++k) made.seed.covariance[k] = own.covariance[k];
    made.seed.covariance[fit::triangle(fit::time, fit::time)] = nanosecond * nanosecond;
    return made;
  }

 private:
  // Writes the perigee, the beam pipe if the track crosses it, and the hits. Returns their number.
  GAINSMITH_FN static u32 cross(const event& e, const track& own, fit::crossing* out) {
    const tables& t = e.detector;
    const auto hit_at = [&](u32 k) { return e.pixels.hits[e.track_hits[own.first + k]]; };
    const auto [radius, pipe_x0] = t.common.beam_pipe;
    u32 count = 0;
    out[count++] = {t.common.modules, 0, {}, {}, {}};
    if (pipe_x0 > 0 && 1.25f * fabsf(own.perigee[0]) <= radius && radius < length_across_z(t.place(hit_at(0)))) {
      out[count++] = {t.common.modules + 1, pipe_x0, {}, {}, {}};
    }
    for (u32 k = 0; k < own.hits; ++k) {
      const hit h = hit_at(k);
      const module& m = t.modules[h.module];
      const layer& on = t.layers[m.layer];
      const vec3 at = t.place(h);
      const bool is_last = k + 1 == own.hits || t.modules[hit_at(k + 1).module].layer != m.layer;
      const float x0 = is_last && on.parts ? on.x0[on.part(on.is_barrel ? at.z : length_across_z(at), on.parts)] : m.x0;
      const unsigned char first = h.variance[0] > 0 ? 0 : 1;
      const signed char second = first == 0 && h.variance[1] > 0;
      out[count++] = {h.module, x0, {{first, 1}, {1, second}}, {h.local[first], h.local[1]}, {h.variance[first], 0, h.variance[1]}};
    }
    return count;
  }
};

struct collect {
  GAINSMITH_FN static u32 size(const event& e) { return static_cast<u32>(e.count->made.tracks); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) { take(e.results[index], e.tracks[index]); }

  GAINSMITH_FN static void take(const fit::result& fitted, track& own) {
    if (fitted.outcome != fit::status::ok) return;
    own.chi2 = fitted.chi2, own.ndf = fitted.ndf;
    for (int k = 0; k < 5; ++k) own.perigee[k] = fitted.first.parameters[k];
    for (int k = 0; k < 15; ++k) own.covariance[k] = fitted.first.covariance[k];
  }
};

}  // namespace gainsmith::follow
