// A look ahead along a track, and where that stretch of it crosses a module. The limits are those of the
// f64 twin, `navigator.rs`.
#pragma once

#include "../fit/formulas/stepper.cuh"
#include "detector.cuh"

namespace gainsmith::navigate::detail {

// How far a stretch may bow from the chord with which the index is searched, mm.
constexpr float sagitta = 1;
// A stretch is at most this long near the origin, in mm, and grows by this share of its distance from there.
constexpr float longest_stretch = 30, stretch_growth = 0.5f;
// Overlapping modules in one plane are met at one point: this near counts as there, mm. It is wider than
// the twin's, to cover a float's rounding.
constexpr float touching = 1e-3f;

// A place on a stretch. Its position is counted from the stretch's start.
struct waypoint {
  vec3 position, direction;
};

// A function of the track that is zero on the surface and changes sign across it.
GAINSMITH_INLINE float level(const fit::surface& on, vec3 position, vec3 direction) {
  const vec3 w = cross(on.u, on.v);
  if (on.kind == fit::shape::plane || on.kind == fit::shape::disc) return dot(w, position);
  const vec3 outward = across(position, w);
  return on.kind == fit::shape::line ? dot(outward, direction) : length(outward) - on.radius;
}

// The track between the two ends of one Runge-Kutta step, as the cubic that matches both.
struct stretch {
  vec3 direction;  // At its start.
  waypoint end;
  float path;
  float turning_rate;  // rad/mm.

  // Takes the step, without derivatives: most are cut short by a module, and then taken again.
  template <class Field>
  GAINSMITH_INLINE status look_ahead(const Field& field, vec3 start, vec3 heading, float q_over_p) {
    typename Field::sample here;
    if (!field.at(start, here)) return status::left_field_map;
    direction = heading, turning_rate = length(here.value) * fabsf(q_over_p);
    path = fminf(root(8 * sagitta * reciprocal(turning_rate)), longest_stretch + stretch_growth * length(start));
    const vec3 curvature = cross(direction, here.value * q_over_p);
    for (;;) {
      float error = 0;
      const bool inside = try_step(field, start, curvature, q_over_p, error);
      if (!is_finite(path + error)) return status::invalid_covariance;
      if (!(path > shortest_step) || (inside && error <= step_tolerance)) {
        return inside ? status::ok : status::left_field_map;
      }
      path *= inside ? fmaxf(0.9f * inverse_root(root(error * (1 / step_tolerance))), 0.2f) : 0.5f;
    }
  }

  // The most that it lies from its chord, with a third to spare.
  GAINSMITH_INLINE float bow() const { return length(end.direction - direction) * path * (1 / 6.f); }

  GAINSMITH_INLINE waypoint at(float s) const {
    const float t = s * reciprocal(path);
    const vec3 chord = end.position * reciprocal(path) - direction, turn = end.direction - direction;
    const vec3 quadratic = chord * 3 - turn, cubic = turn - chord * 2;
    return {(direction + (quadratic + cubic * t) * t) * s, direction + (quadratic * 2 + cubic * (3 * t)) * t};
  }

  // The path to where it crosses a module within its bounds, or `largest_float` if it does not. `start` is
  // counted from the module's origin.
  GAINSMITH_INLINE float path_into(const module& m, vec3 start) const {
    const fit::surface& on = m.surface;
    const float before = level(on, start, direction), after = level(on, start + end.position, end.direction);
    const bool two_sided = on.kind == fit::shape::plane || on.kind == fit::shape::disc;
    const bool touches = fabsf(before) < touching;
    if (!(touches || (before < 0 && after >= 0) || (two_sided && before > 0 && after <= 0))) return largest_float;
    float s = touches ? 0 : path * before * reciprocal(before - after);
    GAINSMITH_ROLLED
    for (int round = 0; round < 8; ++round) {
      const waypoint p = at(s);
      const float rest = path_to(on, start + p.position, p.direction);
      if (fabsf(rest) < arrived) {
        return contains(m, start + p.position + p.direction * rest, p.direction) ? s + rest : largest_float;
      }
      if (rest == largest_float) break;
      s = fminf(fmaxf(s + rest, 0), path);
    }
    return largest_float;
  }

 private:
  // False if it reaches past the edge of the map.
  template <class Field>
  GAINSMITH_INLINE bool try_step(const Field& field, vec3 start, vec3 curvature, float q_over_p, float& error) {
    const float h = path;
    typename Field::sample b;
    vec3 k[4] = {curvature};
    if (!field.at(start + direction * (h / 2) + k[0] * (h * h / 8), b)) return false;
    k[1] = cross(direction + k[0] * (h / 2), b.value * q_over_p);
    k[2] = cross(direction + k[1] * (h / 2), b.value * q_over_p);
    if (!field.at(start + direction * h + k[2] * (h * h / 2), b)) return false;
    k[3] = cross(direction + k[2] * h, b.value * q_over_p);
    const vec3 e = k[0] - (k[1] + k[2]) + k[3];
    error = h * h * (fabsf(e.x) + fabsf(e.y) + fabsf(e.z));
    end = {{}, direction};
    advance(end.position, end.direction, h, k);
    return true;
  }
};

// The plane through a point that a track of this direction meets head-on.
GAINSMITH_INLINE fit::surface plane_across(vec3 origin, vec3 direction) {
  const vec3 u = unit(fabsf(direction.z) < 0.9f ? turned_about_z(direction) : vec3{0, -direction.z, direction.y});
  return {origin, u, cross(direction, u), fit::shape::plane, 0};
}

}  // namespace gainsmith::navigate::detail
