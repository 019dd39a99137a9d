// The tables that steer the following. `tracking/reco/src/ckf/tables.rs` builds them, and says what each member means.
#pragma once

#include "../find/point.cuh"
#include "../fit/formulas/geometry.cuh"

namespace gainsmith::follow {

using find::hit, find::u32, find::u64;
using find::arctangent_ratio, find::azimuth;
using find::atomic_add, find::atomic_max, find::bits_of, find::float_of, find::interval_of, find::square;
using find::largest, find::profile_parts, find::tau;
using fit::vec3, fit::detail::dot, fit::detail::length_across_z, fit::detail::pi;
using fit::detail::inverse_root, fit::detail::logarithm, fit::detail::reciprocal, fit::detail::root;

GAINSMITH_FN float clamp(float x, float low, float high) { return fminf(fmaxf(x, low), high); }

constexpr u32 stripes = 8;

// `tracking/reco/src/ckf/module.rs` explains its edges.
struct alignas(16) module {
  float centre[2], half[2], slope[2], shear[2], span[2], x0;
  u32 layer;

  // How far a point at this offset from its middle lies inside its edges in one coordinate.
  GAINSMITH_FN float margin(int k, const float (&offset)[2]) const {
    return half[k] + slope[k] * offset[1 - k] - fabsf(offset[k] - shear[k] * offset[1 - k]);
  }

  // The outer ones have no end.
  GAINSMITH_FN u32 stripe(float loc0) const { return interval_of(((loc0 - centre[0]) * reciprocal(span[0]) + 0.5f) * stripes, stripes); }
};

struct layer {
  u32 is_barrel;
  float depth, half_depth, extent[2], reach[2];
  u32 cells[2], first_cell, parts;
  float x0[profile_parts];

  // Counted from two turns below 0, so that a window's rows follow each other across ±π.
  GAINSMITH_FN u32 row(float phi) const { return interval_of((phi * (1 / tau) + 2) * cells[0], 4 * cells[0]); }

  // Which of so many equal parts of its extent holds this place. The outer ones have no end.
  GAINSMITH_FN u32 part(float along, u32 count) const {
    return interval_of((along - extent[0]) * reciprocal(extent[1] - extent[0]) * count, count ? count : 1);
  }
};

struct member {
  u32 module;
  float centre[2], reach[2];
};

struct field_grid {
  u32 nodes[3];
  float density[3];

  GAINSMITH_FN bool is_uniform() const { return nodes[0] == 1; }

  GAINSMITH_FN vec3 at(const vec3* values, vec3 point) const {
    if (is_uniform()) return values[0];
    u32 first = 0;
    float shares[3] = {point.x, point.y, point.z};
    for (int axis = 0; axis < 3; ++axis) {
      const float cells = nodes[axis] - 1.0f, place = clamp(shares[axis] * density[axis] + 0.5f * cells, 0, cells);
      const u32 cell = interval_of(place, nodes[axis] - 1);
      first = first * nodes[axis] + cell, shares[axis] = place - cell;
    }
    const auto between = [](vec3 a, vec3 b, float share) { return a + (b - a) * share; };
    const auto along_z = [&](u32 at) { return between(values[at], values[at + 1], shares[2]); };
    const auto along_y = [&](u32 at) { return between(along_z(at), along_z(at + nodes[2]), shares[1]); };
    return between(along_y(first), along_y(first + nodes[1] * nodes[2]), shares[0]);
  }
};

struct settings {
  u32 modules, barrels, layers;
  field_grid grid;
  float beam[2], beam_variance, d0_variance, beam_pipe[2], min_x0, hole_rate, energy_loss;
};

struct tables {
  const fit::surface* surfaces;
  const module* modules;
  const layer* layers;
  const u32* starts;
  const member* members;
  const vec3* field;
  settings common;

  // Where a hit lies. A coordinate that it does not measure is that of its module's middle, and a straw's hit lies on its wire.
  GAINSMITH_FN vec3 place(const hit& own) const {
    const fit::surface& on = surfaces[own.module];
    const auto local = [&](int k) { return own.variance[k] > 0 ? own.local[k] : modules[own.module].centre[k]; };
    if (on.kind == fit::shape::line) return on.origin + fit::detail::cross(on.u, on.v) * local(1);
    return on.origin + fit::detail::place(on, local(0), local(1), on.u).position;
  }
};

}  // namespace gainsmith::follow
