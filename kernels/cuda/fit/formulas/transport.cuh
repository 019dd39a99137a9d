// The two ends of a transport: from bound parameters to a free particle, and back, with derivatives.
#pragma once

#include "../../generated/material.cuh"
#include "estimate.cuh"
#include "stepper.cuh"

namespace gainsmith::fit::detail {

// Nearer to the z axis than this, phi and its derivatives have no meaning.
constexpr float min_sin_theta = 1e-6f;

// A track as it leaves a surface, behind that surface's material.
struct departure {
  sine_cosine azimuth, polar;
  vec3 direction;
  placement point;
  formulas::Interaction effect;
  float slowness;         // 1/beta, which is dt/ds.
  float slowness_by_qop;  // Its derivative.

  // The track's theta must lie in [0, pi].
  GAINSMITH_INLINE status leave(const surface& from, float x0, const progress& track, float mass, float energy_loss) {
    const auto& x = track.current;
    azimuth = sin_cos(x[phi]), polar = sin_cos(track.seed_theta, x[theta]);
    direction = {azimuth.cos * polar.sin, azimuth.sin * polar.sin, polar.cos};
    point = place(from, x[loc0], x[loc1], direction);
    effect = x0 > 0 ? formulas::interact(x0 * point.obliquity, x[qop], mass, energy_loss) : formulas::Interaction{x[qop], 1, 0, 0, false};
    const float inverse_beta2 = 1 + square(mass * effect.qop), beta = inverse_root(inverse_beta2);
    slowness = inverse_beta2 * beta, slowness_by_qop = mass * mass * effect.qop * beta;
    return effect.stops ? status::stopped : polar.sin > min_sin_theta ? status::ok : status::at_pole;
  }

  // The standard deviation that the material adds to phi, theta or q/p.
  GAINSMITH_INLINE float noise(int index) const {
    return index == qop ? effect.qop_sigma : effect.angle_sigma * (index == phi ? reciprocal(polar.sin) : 1);
  }

  // The derivative by loc0, loc1, phi, theta or q/p, the last taken behind the material.
  GAINSMITH_INLINE tangent by(int index) const {
    if (index == qop) return {{}, {}, 1};
    if (index < phi) return {point.axes[index], {}, 0};
    const vec3 turn =
        index == phi ? turned_about_z(direction) : vec3{azimuth.cos * polar.cos, azimuth.sin * polar.cos, -polar.sin};
    return {point.swing(turn), turn, 0};
  }

  template <class Field>
  GAINSMITH_INLINE stepper<Field> towards(const Field& field, const surface& from, const surface& to) const {
    return {field, to, from.origin - to.origin + point.position, direction, effect.qop};
  }
};

// A track as it meets a surface.
struct arrival {
  location point;
  vec3 direction, curvature;
  float sin_theta;
  float path_per_level;

  template <class Field>
  GAINSMITH_INLINE explicit arrival(const stepper<Field>& end)
      : point(locate(end.to, end.position, end.direction)),
        direction(end.direction),
        curvature(end.curvature()),
        sin_theta(length_across_z(direction)),
        path_per_level(
            -reciprocal(dot(point.level_by_position, direction) + dot(point.level_by_direction, curvature))) {}

  // The further path that brings a tangent into the surface.
  GAINSMITH_INLINE float slide(const tangent& t) const {
    return (dot(point.level_by_position, t.position) + dot(point.level_by_direction, t.direction)) * path_per_level;
  }

  GAINSMITH_INLINE tangent slid(const tangent& t, float path) const {
    return {t.position + direction * path, t.direction + curvature * path, t.qop};
  }

  // The gradients of the angles by the direction.
  GAINSMITH_INLINE vec3 phi_gradient() const { return turned_about_z(direction) * reciprocal(square(sin_theta)); }
  GAINSMITH_INLINE vec3 theta_gradient() const {
    const float cotangent = direction.z * reciprocal(sin_theta);
    return {direction.x * cotangent, direction.y * cotangent, -sin_theta};
  }

  // Moves the parameters here. The angles move by their differences, which a float holds far
  // better than the angles themselves.
  GAINSMITH_INLINE void move(float (&x)[6], const departure& start, float path, float phi_change,
                                 float theta_change) const {
    x[loc0] = point.local[0], x[loc1] = point.local[1];
    x[phi] += phi_change, x[theta] += theta_change;
    x[qop] = start.effect.qop;
    x[time] += path * start.slowness;
  }

  // The same, with the differences read from the two directions.
  GAINSMITH_INLINE status move(float (&x)[6], const departure& start, float path) const {
    const auto angle_from = [](sine_cosine a, float sin, float cos) {
      return atan2f(sin * a.cos - cos * a.sin, cos * a.cos + sin * a.sin);
    };
    move(x, start, path, angle_from(start.azimuth, direction.y, direction.x),
         angle_from(start.polar, sin_theta, direction.z));
    return sin_theta > min_sin_theta ? status::ok : status::at_pole;
  }
};

}  // namespace gainsmith::fit::detail
