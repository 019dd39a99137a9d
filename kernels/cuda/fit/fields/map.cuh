// A field on an r-z or x-y-z grid, interpolated linearly along each axis.
#pragma once

#include "axial.cuh"

namespace gainsmith::fit {

// Two or more rising nodes in mm, which may be unevenly spaced.
struct grid_axis {
  const float* nodes;
  int size;
  // Only `even_axis` sets these.
  float low = 0, high = 0, cells_per_mm = 0;
};

// Evenly spaced nodes, from `low` to `high`. A lookup is faster, since it reads and searches none.
GAINSMITH_FIT_INLINE constexpr grid_axis even_axis(float low, float high, int size) {
  return {nullptr, size, low, high, float(size - 1) / (high - low)};
}

namespace detail {

struct grid_cell {
  int index;
  float fraction, inverse_width;
};

GAINSMITH_FIT_INLINE bool find_even_cell(const grid_axis& axis, float x, grid_cell& cell) {
  // Past an edge the place is that of the edge.
  const float place = fmaxf(x - axis.low, 0) * axis.cells_per_mm;
  const int index = static_cast<int>(fminf(place, float(axis.size - 2)));
  cell = {index, place - float(index), axis.cells_per_mm};
  return x >= axis.low && x <= axis.high;
}

GAINSMITH_FIT_INLINE bool find_cell(const grid_axis& axis, float x, grid_cell& cell) {
#ifdef EVEN
  return find_even_cell(axis, x, cell);
#endif
  if (axis.cells_per_mm > 0) return find_even_cell(axis, x, cell);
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

}  // namespace detail

// A view of a map on the axes (r, z) or (x, y, z). It holds up to and on its edges.
template <int Axes>
struct field_map {
  static_assert(Axes == 2 || Axes == 3);
  grid_axis axes[Axes];
  const float* tesla;  // One component for each axis at each node, the last axis varying fastest.

  static constexpr bool uniform = false;
  using sample = field_sample;

  GAINSMITH_FIT_INLINE bool at(vec3 position, sample& out) const {
    using namespace detail;
    const float r = length_across_z(position);
    const float point[3] = {Axes == 2 ? r : position.x, Axes == 2 ? position.z : position.y, position.z};
    grid_cell cells[Axes];
    bool inside = true;
    GAINSMITH_FIT_UNROLL
    for (int axis = 0; axis < Axes; ++axis) inside &= find_cell(axes[axis], point[axis], cells[axis]);
    if (!inside) return false;
    const interpolant b = interpolate<0>(cells, 0);
    if constexpr (Axes == 2) {
      const auto rz = [](vec3 a) { return r_and_z{a.x, a.y}; };
      out = axial_sample(position, r, rz(b.value), rz(b.slopes[0]), rz(b.slopes[1]));
    } else {
      out = {b.value * tesla_unit, {b.slopes[0] * tesla_unit, b.slopes[1] * tesla_unit, b.slopes[2] * tesla_unit}};
    }
    return true;
  }

 private:
  struct interpolant {
    vec3 value, slopes[Axes];
  };

  // Along `Axis` and those after it, where the axes before it have chosen `node`.
  template <int Axis>
  GAINSMITH_FIT_INLINE interpolant interpolate(const detail::grid_cell (&cells)[Axes], int node) const {
    if constexpr (Axis == Axes) {
      const float* b = tesla + Axes * node;
#if defined(VEC) && defined(__CUDA_ARCH__)
      if constexpr (Axes == 2) { const float2 v = *reinterpret_cast<const float2*>(b); return {{v.x, v.y, 0}, {}}; }
#endif
      return {{b[0], b[1], Axes == 3 ? b[Axes - 1] : 0}, {}};
    } else {
      const detail::grid_cell& cell = cells[Axis];
      node = node * axes[Axis].size + cell.index;
      interpolant low = interpolate<Axis + 1>(cells, node);
      const interpolant high = interpolate<Axis + 1>(cells, node + 1);
      low.slopes[Axis] = (high.value - low.value) * cell.inverse_width;
      low.value = low.value + (high.value - low.value) * cell.fraction;
      GAINSMITH_FIT_UNROLL
      for (int later = Axis + 1; later < Axes; ++later) {
        low.slopes[later] = low.slopes[later] + (high.slopes[later] - low.slopes[later]) * cell.fraction;
      }
      return low;
    }
  }
};

}  // namespace gainsmith::fit
