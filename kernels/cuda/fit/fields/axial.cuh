// A field with axial symmetry, in Cartesian form.
#pragma once

#include "uniform.cuh"

namespace gainsmith::fit::detail {

// Nearer to the axis than this, in mm, a float's Br/r is mostly rounding.
constexpr float near_axis = 0.1f;

// The components of a field, or their derivatives, in tesla.
struct r_and_z {
  float r, z;
};

// From the field and its derivatives at a distance r from the axis.
GAINSMITH_FIT_INLINE field_sample axial_sample(vec3 position, float r, r_and_z b, r_and_z by_r, r_and_z by_z) {
  // On the axis any radial direction serves, and Br/r tends to dBr/dr.
  const float inverse = reciprocal(r), spread = (r > near_axis ? b.r * inverse : by_r.r) * tesla_unit;
  const float cos = r > 0 ? position.x * inverse : 1, sin = r > 0 ? position.y * inverse : 0;
  const auto cartesian = [&](r_and_z a) { return vec3{cos * a.r, sin * a.r, a.z} * tesla_unit; };
  const vec3 outward = cartesian(by_r), sideways = {-sin * spread, cos * spread, 0};
  return {cartesian(b), {outward * cos - sideways * sin, outward * sin + sideways * cos, cartesian(by_z)}};
}

}  // namespace gainsmith::fit::detail
