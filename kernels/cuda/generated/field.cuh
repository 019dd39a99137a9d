// The magnetic field, in GeV/(e·mm): as it is for the fit, and on a coarse grid for the CKF.
//
// Translated from tracking/formulas/src/field.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "math.cuh"
#include "vector.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

struct FieldGrid;

// The field at a node of a grid.
struct alignas(16) FieldNode {
  // The field.
  Vec3 value;
  // Makes a node one load.
  float padding;
};

// An even grid about the origin, on which z varies fastest. A uniform field along z has one node.
struct FieldGrid {
  // The nodes along each axis.
  Array<u32, 3> nodes;
  // The cells in a mm of each axis.
  Array<float, 3> density;
};

GAINSMITH_INLINE Vec3 interpolate(const FieldGrid& grid, const FieldNode* values, Vec3 point);

// Interpolates linearly along each axis. Outside the grid the field is that on its edge.
GAINSMITH_INLINE Vec3 interpolate(const FieldGrid& grid, const FieldNode* values, Vec3 point) {
  auto first = 0u;
  auto shares = array_of(point.x, point.y, point.z);
  GAINSMITH_UNROLL
  for (u32 axis = 0; axis < 3u; ++axis) {
    const auto cells = float(grid.nodes[axis] - 1);
    const auto place = min(max(shares[axis] * grid.density[axis] + 0.5f * cells, 0.0f), cells);
    const auto cell = interval(place, cells);
    first = first * grid.nodes[axis] + cell;
    shares[axis] = place - float(cell);
  }
  auto sum = Vec3{0.0f, 0.0f, 0.0f};
  GAINSMITH_UNROLL
  for (u32 corner = 0; corner < 4u; ++corner) {
    const auto x = corner / 2;
    const auto y = corner % 2;
    const auto low = first + (x * grid.nodes[1] + y) * grid.nodes[2];
    const FieldNode below = values[low];
    const FieldNode above = values[low + 1];
    const auto by_x = x == 1 ? shares[0] : 1.0f - shares[0];
    const auto by_y = y == 1 ? shares[1] : 1.0f - shares[1];
    sum = sum + below.value.toward(above.value, shares[2]) * (by_x * by_y);
  }
  return sum;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
