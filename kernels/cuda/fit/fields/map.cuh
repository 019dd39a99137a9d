// A field on an r-z or x-y-z grid, interpolated linearly along each axis.
#pragma once

#include "axial.cuh"

namespace gainsmith::fit {

// Two or more rising nodes in mm, which may be unevenly spaced.
struct grid_axis {
  const float* nodes;
  int size;
};

// Two or more evenly spaced nodes from `low` to `high` mm, among which no lookup has to search.
struct even_axis {
  float low, high;
  int size;
  // These follow from the others.
  float cells_per_mm = float(size - 1) / (high - low), last_cell = float(size - 2);
};

namespace detail {

// Nearer to the axis than this, in mm, a float's Br/r is mostly rounding.
constexpr float near_axis = 0.1f;

struct grid_cell {
  int index;
  float fraction, inverse_width;
};

GAINSMITH_INLINE bool find_cell(grid_axis axis, float x, grid_cell& cell) {
  const int last = axis.size - 1;
  const float low = axis.nodes[0], high = axis.nodes[last];
  if (!(x >= low && x <= high)) return false;
  // The guess is right on an even grid.
  int index = static_cast<int>(fminf((x - low) * reciprocal(high - low) * float(last), float(last - 1)));
  while (x < axis.nodes[index]) --index;
  while (index + 1 < last && x >= axis.nodes[index + 1]) ++index;
  const float inverse_width = reciprocal(axis.nodes[index + 1] - axis.nodes[index]);
  cell = {index, (x - axis.nodes[index]) * inverse_width, inverse_width};
  return true;
}

GAINSMITH_INLINE bool find_cell(const even_axis& axis, float x, grid_cell& cell) {
  const float place = (x - axis.low) * axis.cells_per_mm;
  const int index = static_cast<int>(fminf(fmaxf(place, 0), axis.last_cell));
  cell = {index, place - float(index), axis.cells_per_mm};
  return (x >= axis.low) & (x <= axis.high);
}

}  // namespace detail

// A view of a map on the axes (r, z) or (x, y, z). It holds up to and on its edges.
template <int Axes, class Axis = grid_axis>
struct field_map {
  static_assert(Axes == 2 || Axes == 3);
  Axis axes[Axes];
  const float* tesla;  // One component for each axis at each node, the last axis varying fastest.

  static constexpr bool uniform = false;
  using sample = field_sample;

  GAINSMITH_INLINE bool at(vec3 position, sample& out) const {
    using namespace detail;
    const float rr = position.x * position.x + position.y * position.y, r = root(rr);
    const float point[3] = {Axes == 2 ? r : position.x, Axes == 2 ? position.z : position.y, position.z};
    grid_cell cells[Axes] = {};
    bool inside = true;
    int node = 0;
    GAINSMITH_UNROLL
    for (int axis = 0; axis < Axes; ++axis) {
      inside &= find_cell(axes[axis], point[axis], cells[axis]);
      node = node * axes[axis].size + cells[axis].index;
    }
    // Outside the map the cell is still one of its own.
    const interpolant b = interpolate<0>(cells, tesla + Axes * node);
    const auto slope = [&](int axis) { return b.rises[axis] * (cells[axis].inverse_width * tesla_unit); };
    const vec3 value = b.value * tesla_unit;
    if constexpr (Axes == 2) {
      const auto rz = [](vec3 a) { return r_and_z{a.x, a.y}; };
      const float inverse = inverse_root(rr + 1e-30f), spread = r > near_axis ? value.x * inverse : slope(0).x;
      out = axial_sample({position.y * inverse, position.x * inverse}, rz(value), spread, rz(slope(0)), rz(slope(1)));
    } else {
      out = {value, {slope(0), slope(1), slope(2)}};
    }
    return inside;
  }

 private:
  struct interpolant {
    vec3 value, rises[Axes];  // Each rise is across the whole cell.
  };

  // Along the axis `First` and those after it, from the lowest of those corners.
  template <int First>
  GAINSMITH_INLINE interpolant interpolate(const detail::grid_cell (&cells)[Axes], const float* corner) const {
    if constexpr (First == Axes) {
      return {{corner[0], corner[1], Axes == 3 ? corner[Axes - 1] : 0}, {}};
    } else {
      int stride = Axes;
      GAINSMITH_UNROLL
      for (int later = First + 1; later < Axes; ++later) stride *= axes[later].size;
      interpolant low = interpolate<First + 1>(cells, corner);
      const interpolant high = interpolate<First + 1>(cells, corner + stride);
      const float fraction = cells[First].fraction;
      low.rises[First] = high.value - low.value;
      low.value = low.value + low.rises[First] * fraction;
      GAINSMITH_UNROLL
      for (int later = First + 1; later < Axes; ++later) {
        low.rises[later] = low.rises[later] + (high.rises[later] - low.rises[later]) * fraction;
      }
      return low;
    }
  }
};

// The faster one, where every axis is even.
template <int Axes>
using even_map = field_map<Axes, even_axis>;

}  // namespace gainsmith::fit
