// Clusters: the connected components of a module's cells, by one sweep with a union-find.
//
// Translated from tracking/formulas/src/clusters.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "track.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// The least weight of a cell. It lets a cell of the value 0 count only if all of its component's cells are 0.
constexpr double kLeastWeight = 1e-100;

struct Component;
struct Readout;

// A channel of a module that fired.
struct alignas(16) Cell {
  // The position of its module in the detector.
  u32 module;
  // Its channels along loc0 and loc1.
  Array<u32, 2> channels;
  // The charge in any unit, which is finite and not negative.
  float value;

  GAINSMITH_INLINE u64 key() const;
};

// Cells that touch along an edge or at a corner. Positions are in channels.
struct Component {
  // The mean of the cells' positions, weighted by their values.
  Array<double, 2> centre;
  // The sum of their values.
  double value;
  // The lower corner of the box around them.
  Array<u32, 2> low;
  // The upper corner.
  Array<u32, 2> high;
  // The channels that fired.
  u32 cells;
  // The position of the first among the module's sorted cells.
  u32 first;
};

// Where a module's channels lie, along loc0 and loc1.
struct Readout {
  // The size of a cell in mm, or 0 along a coordinate that is not measured.
  Array<double, 2> pitch;
  // Where the local coordinates are 0, in channels from the centre of the first.
  Array<double, 2> origin;

  GAINSMITH_INLINE double local(u32 axis, double place) const;
  GAINSMITH_INLINE double variance(u32 axis) const;
  GAINSMITH_INLINE Hit hit(u32 module, const Component& component) const;
};

GAINSMITH_INLINE u32 find_components(const Cell* cells, u32 count, u32* labels, Component* components);
GAINSMITH_INLINE void link_neighbours(const Cell* cells, u32 count, u32* parents);
GAINSMITH_INLINE void join(u32* parents, u32 one, u32 other);
GAINSMITH_INLINE u32 root_of(u32* parents, u32 cell);
GAINSMITH_INLINE u64 key_of(u32 row, u32 column);

// A key that sorts a module's cells row by row.
GAINSMITH_INLINE u64 Cell::key() const {
  return key_of(this->channels[0], this->channels[1]);
}

// The local coordinate of a place that is given in channels.
GAINSMITH_INLINE double Readout::local(u32 axis, double place) const {
  return this->pitch[axis] > 0.0 ? (place - this->origin[axis]) * this->pitch[axis] : 0.0;
}

// The variance of a point that lies anywhere in a cell.
GAINSMITH_INLINE double Readout::variance(u32 axis) const {
  return this->pitch[axis] * this->pitch[axis] / 12.0;
}

// The measurement that a component makes.
GAINSMITH_INLINE Hit Readout::hit(u32 module, const Component& component) const {
  const auto local = array_of(float(this->local(0u, component.centre[0])), float(this->local(1u, component.centre[1])));
  return Hit{module, local, array_of(float(this->variance(0u)), float(this->variance(1u)))};
}

// Finds the components of so many cells of one module, and returns their number. The cells are sorted by their keys and
// then by their values, so that sums are rounded alike. Both other arrays have room for an element for each cell. The
// values of a channel that comes twice add up.
GAINSMITH_INLINE u32 find_components(const Cell* cells, u32 count, u32* labels, Component* components) {
  link_neighbours(cells, count, labels);
  u32 found = 0u;
  for (u32 index = 0; index < count; ++index) {
    const auto cell = cells[index];
    const auto parent = labels[index];
    // A parent comes before its child, and so holds its component's number already.
    labels[index] = parent == index ? u32(found) : labels[parent];
    if (parent == index) {
      const auto low = cell.channels;
      const auto high = cell.channels;
      components[found] = Component{array_of(0.0, 0.0), 0.0, low, high, 0u, u32(index)};
      found += 1;
    }
    auto& component = components[labels[index]];
    const auto weight = max(double(cell.value), kLeastWeight);
    component.cells += u32(index == 0 || cells[index - 1].key() != cell.key());
    component.value += weight;
    GAINSMITH_UNROLL
    for (u32 axis = 0; axis < 2u; ++axis) {
      component.centre[axis] += weight * double(cell.channels[axis]);
      component.low[axis] = min(component.low[axis], cell.channels[axis]);
      component.high[axis] = max(component.high[axis], cell.channels[axis]);
    }
  }
  for (u32 number = 0; number < found; ++number) {
    auto& component = components[number];
    component.centre = array_of(component.centre[0] / component.value, component.centre[1] / component.value);
    component.value = double(float(component.value));
  }
  return found;
}

// Gives each cell as its parent an earlier one of its component, or itself if it is the first.
GAINSMITH_INLINE void link_neighbours(const Cell* cells, u32 count, u32* parents) {
  u32 above = 0u;
  for (u32 index = 0; index < count; ++index) {
    parents[index] = u32(index);
    if (index == 0) {
      continue;
    }
    const auto parts = cells[index].channels;
    const auto row = parts[0];
    const auto column = parts[1];
    const auto before = cells[index - 1].channels;
    if (before[0] == row && column - before[1] <= 1) {
      join(parents, index - 1, index);
    }
    if (row == 0 || (before[0] == row && before[1] == column)) {
      continue;
    }
    GAINSMITH_ROLLED
    while (cells[above].key() < key_of(row - 1, max(column, 1u) - 1)) {
      above += 1;
    }
    auto other = above;
    const auto last = key_of(row - 1, column + u32(column < 0xFFFF'FFFF));
    GAINSMITH_ROLLED
    while (cells[other].key() <= last) {
      join(parents, other, index);
      other += 1;
    }
  }
}

GAINSMITH_INLINE void join(u32* parents, u32 one, u32 other) {
  const auto first = root_of(parents, one);
  const auto second = root_of(parents, other);
  parents[max(first, second)] = u32(min(first, second));
}

GAINSMITH_INLINE u32 root_of(u32* parents, u32 cell) {
  auto at = cell;
  GAINSMITH_ROLLED
  while (parents[at] != at) {
    parents[at] = parents[parents[at]];
    at = parents[at];
  }
  return at;
}

GAINSMITH_INLINE u64 key_of(u32 row, u32 column) {
  return (u64(row) << 32) | u64(column);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
