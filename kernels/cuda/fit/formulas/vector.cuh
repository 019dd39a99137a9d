// Vectors in space.
#pragma once

#include "arithmetic.cuh"

namespace gainsmith::fit {

struct vec3 {
  float x, y, z;
};

GAINSMITH_INLINE vec3 operator+(vec3 a, vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
GAINSMITH_INLINE vec3 operator-(vec3 a, vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
GAINSMITH_INLINE vec3 operator*(vec3 a, float factor) { return {a.x * factor, a.y * factor, a.z * factor}; }

namespace detail {

GAINSMITH_INLINE float dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
GAINSMITH_INLINE float length(vec3 a) { return root(dot(a, a)); }
GAINSMITH_INLINE float length_across_z(vec3 a) { return root(a.x * a.x + a.y * a.y); }
GAINSMITH_INLINE vec3 unit(vec3 a) { return a * inverse_root(dot(a, a)); }

GAINSMITH_INLINE vec3 cross(vec3 a, vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// sum + a x b, in two instructions for each component where the plain expression takes three.
GAINSMITH_INLINE vec3 add_cross(vec3 sum, vec3 a, vec3 b) {
  return {sum.x + a.y * b.z - a.z * b.y, sum.y + a.z * b.x - a.x * b.z, sum.z + a.x * b.y - a.y * b.x};
}

// The part of `a` across a unit vector.
GAINSMITH_INLINE vec3 across(vec3 a, vec3 axis) { return a - axis * dot(axis, a); }

// How `a` changes as it turns about the z axis, per radian.
GAINSMITH_INLINE vec3 turned_about_z(vec3 a) { return {-a.y, a.x, 0}; }

// (0, 0, z). It is a type because a compiler may not drop a product with 0, which could be NaN.
struct z_vector {
  float z;
};

GAINSMITH_INLINE z_vector operator*(z_vector a, float factor) { return {a.z * factor}; }
GAINSMITH_INLINE float length(z_vector a) { return fabsf(a.z); }
GAINSMITH_INLINE vec3 cross(vec3 a, z_vector b) { return {a.y * b.z, -a.x * b.z, 0}; }

}  // namespace detail
}  // namespace gainsmith::fit
