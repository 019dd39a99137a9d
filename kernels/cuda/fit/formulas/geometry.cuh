// Local coordinates on each shape, their derivatives, and where a straight line meets a surface.
//
// Every position here is relative to the surface's origin. A float resolves 0.2 um at the far end
// of a detector, and a hundred times less across a module.
#pragma once

#include "../data.cuh"

namespace gainsmith::fit::detail {

// A track nearer to parallel than this has no usable intersection.
constexpr float min_incidence = 1e-6f;

// A point of a surface that was given by its local coordinates.
struct placement {
  vec3 position;
  vec3 axes[2];     // The derivatives of the position by loc0 and loc1.
  float obliquity;  // The path through a thin layer over its thickness. A straw's is given as traversed.
  vec3 along, lever;

  // How the position moves when the direction turns. Only on a line does it move: the point of
  // closest approach swings round the wire.
  GAINSMITH_INLINE vec3 swing(vec3 turn) const { return along * dot(lever, turn); }
};

GAINSMITH_INLINE placement place(const surface& on, float l0, float l1, vec3 direction) {
  const vec3 w = cross(on.u, on.v);
  const auto obliquity = [&](vec3 normal) { return reciprocal(fabsf(dot(normal, direction))); };
  if (on.kind == shape::plane) return {on.u * l0 + on.v * l1, {on.u, on.v}, obliquity(w), {}, {}};
  if (on.kind == shape::line) {
    const vec3 side = unit(cross(w, direction)), along = across(direction, w);
    return {side * l0 + w * l1, {side, w}, 1, along, side * (-l0 * reciprocal(dot(along, along)))};
  }
  const sine_cosine azimuth = sin_cos(on.kind == shape::disc ? l1 : l0 * reciprocal(on.radius));
  const vec3 radial = on.u * azimuth.cos + on.v * azimuth.sin, tangential = on.v * azimuth.cos - on.u * azimuth.sin;
  if (on.kind == shape::disc) return {radial * l0, {radial, tangential * l0}, obliquity(w), {}, {}};
  return {radial * on.radius + w * l1, {tangential, w}, obliquity(radial), {}, {}};
}

// A point of a surface that was given by its position.
struct location {
  float local[2];
  vec3 gradients[2];  // Of loc0 and loc1, by the position.
  // The gradients of a function of the track that is zero on the surface and changes sign across it.
  vec3 level_by_position, level_by_direction;
};

GAINSMITH_INLINE location locate(const surface& on, vec3 position, vec3 direction) {
  const vec3 w = cross(on.u, on.v);
  const float x = dot(on.u, position), y = dot(on.v, position);
  if (on.kind == shape::plane) return {{x, y}, {on.u, on.v}, w, {}};
  const float z = dot(w, position);
  const vec3 outward = on.u * x + on.v * y;
  if (on.kind == shape::line) {
    const vec3 side = unit(cross(w, direction));
    return {{dot(side, position), z}, {side, w}, across(direction, w), outward};
  }
  const float r = root(x * x + y * y), azimuth = atan2f(y, x);
  const vec3 radial = outward * reciprocal(r), tangential = cross(w, radial);
  if (on.kind == shape::disc) return {{r, azimuth}, {radial, tangential * reciprocal(r)}, w, {}};
  return {{on.radius * azimuth, z}, {tangential, w}, radial, {}};
}

// The signed length of a straight line to the surface, or `largest_float` if it never gets there.
GAINSMITH_INLINE float path_to(const surface& to, vec3 position, vec3 direction) {
  const vec3 w = cross(to.u, to.v);
  const auto ratio = [](float top, float bottom) {
    return fabsf(bottom) > min_incidence ? top * reciprocal(bottom) : largest_float;
  };
  if (to.kind == shape::plane || to.kind == shape::disc) return ratio(-dot(w, position), dot(w, direction));
  const vec3 p = across(position, w), d = across(direction, w);
  const float a = dot(d, d), b = dot(p, d);
  if (to.kind == shape::line) return ratio(-b, a);
  const float discriminant = b * b - a * (dot(p, p) - square(to.radius));
  return discriminant >= 0 ? ratio(root(discriminant) - b, a) : largest_float;
}

// A difference in one parameter, taken the short way round where that parameter is an angle.
GAINSMITH_INLINE float wrap_difference(const surface& on, int index, float difference) {
  const bool is_arc = on.kind == shape::cylinder && index == loc0;
  if (!(is_arc || index == phi || (on.kind == shape::disc && index == loc1))) return difference;
  const float radius = is_arc ? on.radius : 1;
  return radius * wrap_angle(difference * reciprocal(radius));
}

}  // namespace gainsmith::fit::detail
