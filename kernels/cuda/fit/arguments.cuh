// The field and the particle as plain numbers, which gainsmith writes. `arguments.rs` mirrors this file.
#pragma once

#include "fit.cuh"

namespace gainsmith::fit::launcher {

struct arguments {
  const float* table;  // Of a map: the nodes of each axis in turn unless it is even, then the values.
  int sizes[3];        // Of a map's axes.
  float numbers[3];    // A uniform field's components, or a solenoid's field, radius and length.
  float mass, outlier_chi2;
  float even[3][4];  // Of each axis of an even map: the numbers of an `even_axis`.
  float energy_loss, padding;
};

GAINSMITH_INLINE void read(const arguments& a, field_along_z& field) { field = {a.numbers[2]}; }

GAINSMITH_INLINE void read(const arguments& a, uniform_field& field) {
  field = {{a.numbers[0], a.numbers[1], a.numbers[2]}};
}

GAINSMITH_INLINE void read(const arguments& a, solenoid& field) {
  field = {a.numbers[0], a.numbers[1], a.numbers[2]};
}

template <int Axes>
GAINSMITH_INLINE void read(const arguments& a, field_map<Axes>& field) {
  field.tesla = a.table;
  GAINSMITH_UNROLL
  for (int axis = 0; axis < Axes; ++axis) {
    field.axes[axis] = {field.tesla, a.sizes[axis]};
    field.tesla += a.sizes[axis];
  }
}

template <int Axes>
GAINSMITH_INLINE void read(const arguments& a, even_map<Axes>& field) {
  field.tesla = a.table;
  GAINSMITH_UNROLL
  for (int axis = 0; axis < Axes; ++axis) {
    const auto& numbers = a.even[axis];
    field.axes[axis] = {numbers[0], numbers[1], a.sizes[axis], numbers[2], numbers[3]};
  }
}

}  // namespace gainsmith::fit::launcher
