// A field with axial symmetry, in Cartesian form.
#pragma once

#include "uniform.cuh"

namespace gainsmith::fit::detail {

// The components of a field, or their derivatives.
struct r_and_z {
  float r, z;
};

// From the field and its derivatives, in the units of a sample. `spread` is Br/r. On the axis, where
// that is dBr/dr, the azimuth may be (0, 0).
GAINSMITH_INLINE field_sample axial_sample(sine_cosine azimuth, r_and_z b, float spread, r_and_z by_r, r_and_z by_z) {
  const auto cartesian = [&](float r, float z) { return vec3{azimuth.cos * r, azimuth.sin * r, z}; };
  const vec3 outward = cartesian(by_r.r - spread, by_r.z), by_x = outward * azimuth.cos, by_y = outward * azimuth.sin;
  return {cartesian(b.r, b.z),
          {{by_x.x + spread, by_x.y, by_x.z}, {by_x.y, by_y.y + spread, by_y.z}, cartesian(by_z.r, by_z.z)}};
}

}  // namespace gainsmith::fit::detail
