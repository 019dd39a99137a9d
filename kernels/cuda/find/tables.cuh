// The tables that steer the automaton, and its input. `tracking/reco/src/seeding/tables.rs` builds them, and says what
// each member means. Lengths are in mm, from the centre of the beam spot.
#pragma once

#include "portable.cuh"

namespace gainsmith::find {

constexpr u32 profile_parts = 8;
constexpr u32 max_layers = 256, no_layer = ~0u;

struct module {
  enum : u32 { plane, disc, cylinder };
  float origin[3], u[3], v[3];
  float radius;
  u32 shape, layer;
};

struct layer {
  u32 is_barrel;
  float extent[2], depth[2];
  float bend;
  float scattering[profile_parts];
  u32 pairs[2];

  // Which of so many equal parts of its extent holds this place.
  GAINSMITH_FN u32 part(float along, u32 parts) const {
    return interval_of((along - extent[0]) / (extent[1] - extent[0]) * parts, parts);
  }

  // The distance in z from a track of this cot θ, for each mm along the layer.
  GAINSMITH_FN float incidence(float cot) const { return is_barrel ? 1.0f : fmaxf(fabsf(cot), 0.1f); }
};

struct pair {
  u32 inner;
  float inner_window[2], outer_window[2];
  float max_z0;
};

struct cut_values {
  float max_curvature, max_d0, max_z0;
  float beam_variance[2];
  float max_chi2, hole_cost, min_score;

  GAINSMITH_FN float d0_variance() const { return max_d0 * max_d0 / 9.0f; }
};

struct tables {
  const module* modules;
  const layer* layers;
  const pair* pairs;
  cut_values cuts;
  u32 layer_count;
};

// A measurement. A coordinate of no variance was not measured.
struct hit {
  u32 module;  // Its position among the detector's.
  float local[2], variance[2];
};

}  // namespace gainsmith::find
