// The tables that steer the straw finder. `tracking/reco/src/straws/tables.rs` builds them, and explains each member.
//
// Lengths are in mm. Their frame is turned about z so that the upright wires run along y, and the magnet bends in x.
#pragma once

#include "../find/portable.cuh"
#include "../fit/data.cuh"

namespace gainsmith::straws {

using find::square, layer::atomic_add, layer::atomic_max, layer::u32, layer::u64;
using u16 = unsigned short;

constexpr u32 max_planes = 64, max_view = 16, grid = 17, max_event_hits = 30000, max_repeats = 8;
constexpr u32 none = ~0u;

struct straw {
  float place;
  float ends[2];
};

// A point's place across its straws is x cos + y sin.
struct plane {
  float z, cos, sin, radius, height, sign, x0;
  u32 first_straw;
};

// A z at which the filter stops.
struct node {
  float z, scattering;
  u32 plane, field;
  float density[2];
};

struct alignas(16) field_point {
  float x, y, z, zero;
};

struct wall {
  float z, x0;
};

// The upright or the skewed planes on one side of the magnet.
struct view {
  u32 planes[max_view];
  float wander[max_view], slope_wander;
  u32 count, split, fewest;
  float pivot, window;
};

struct settings {
  view front, rear, skewed;
  float roll[2], target[2], target_variance[2], kick, soft_qop;
  u32 fewest, planes, nodes, straws, walls;

  GAINSMITH_FN float spot_variance(float slope) const { return target_variance[0] + target_variance[1] * square(slope); }
};

struct tables {
  const settings* common;
  const straw* straws;
  const plane* planes;
  const node* nodes;
  const field_point* field;
  const wall* walls;
  const fit::surface* surfaces;  // Of the straws, the perigee and the walls.
};

}  // namespace gainsmith::straws
