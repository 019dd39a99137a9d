// From layer to layer. A track from the beam meets the barrels in the order of r, and the discs in that of z.
#pragma once

#include "filter.cuh"

namespace gainsmith::follow {

// The next barrel and the next disc that a track may meet. `tracking/reco/src/ckf/route.rs` explains the constants.
struct route {
  static constexpr float max_turn = 2.5f, margin = 3, margin_share = 0.01f;

  int barrel, disc, barrel_step, disc_step;

  // For a track on this layer. `sense` is 1 outward and −1 inward.
  GAINSMITH_FN static route from(const tables& t, const filter& f, u32 on, float sense) {
    const bool is_barrel = on < t.common.barrels;
    const float depth = is_barrel ? f.position.z : length_across_z(f.position);
    int other = is_barrel ? t.common.barrels : 0;
    for (const int end = is_barrel ? t.common.layers : t.common.barrels; other < end && t.layers[other].depth < depth;) {
      ++other;
    }
    const int out = sense > 0 ? 1 : -1, up = sense * f.cot > 0 ? 1 : -1, own = on;
    return is_barrel ? route{own + out, other - (up < 0), out, up} : route{other - (out < 0), own + up, out, up};
  }

  // Takes the filter to the next layer in its way. False if there is none.
  GAINSMITH_FN bool next(const tables& t, filter& f, u32& on) {
    const auto distance = [&](u32 index, u32 begin, u32 end) {
      // This turns NaN into the largest.
      return index >= begin && index < end ? fminf(barrel_step * f.arc_to(t.layers[index]), largest) : largest;
    };
    float arc;
    for (;;) {
      const float to_barrel = distance(barrel, 0, t.common.barrels);
      const float to_disc = distance(disc, t.common.barrels, t.common.layers);
      const bool is_disc = to_disc < to_barrel;
      arc = barrel_step * fminf(to_disc, to_barrel);
      const pose there = f.after(arc);
      if (fabsf(arc) == largest) return false;
      if (!(fabsf(f.curvature() * arc) < max_turn && along(there.position, there.heading) > 0)) return false;
      on = is_disc ? disc : barrel;
      disc += is_disc ? disc_step : 0, barrel += is_disc ? 0 : barrel_step;
      const layer& to = t.layers[on];
      const float place = is_disc ? length_across_z(there.position) : there.position.z;
      const float slope = is_disc ? reciprocal(fabsf(f.cot)) : fabsf(f.cot);
      const float room = margin + margin_share * fabsf(arc) * (1 + slope) + to.half_depth * slope;
      if (place > to.extent[0] - room && place < to.extent[1] + room) break;
    }
    return f.reach(t, t.layers[on], arc);
  }
};

}  // namespace gainsmith::follow
