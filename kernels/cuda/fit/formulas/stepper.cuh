// Runge-Kutta-Nystrom steps of dT/ds = (q/p) T x B, aimed at a surface. The scheme, its tolerance
// and its limits are those of the f64 twins, `stepper.rs` and `propagator.rs`.
#pragma once

#include "geometry.cuh"

namespace gainsmith::fit::detail {

constexpr float step_tolerance = 2e-3f;  // The estimated error in position of one step, mm.
constexpr float shortest_step = 1e-3f;   // A track that cannot go this far is at the edge of the map, mm.
constexpr float arrived = 0.01f;         // The rest of the way is taken to first order, mm.
constexpr float max_turn = 0.25f;        // In one step, so that the aim stays good, rad.
constexpr int max_steps = 10000;

// The derivative of a particle by one starting parameter.
struct tangent {
  vec3 position, direction;
  float qop;
};

GAINSMITH_INLINE void advance(vec3& position, vec3& direction, float h, const vec3 (&k)[4]) {
  const vec3 middle = k[1] + k[2], early = k[0] + middle;
  position = position + (direction + early * (h * (1 / 6.f))) * h;
  direction = direction + (early + middle + k[3]) * (h * (1 / 6.f));
}

// Whether a field has no jump or kink between two points, so that one step's error foretells how long the
// next may be. That spares tries. Elsewhere only the twin's very steps keep the two fits together.
template <class Field>
GAINSMITH_INLINE bool is_smooth(const Field&, vec3, vec3) {
  return false;
}

// How much longer a step of this error could have been.
GAINSMITH_INLINE float leeway(float error) { return inverse_root(root(error * (1 / step_tolerance))); }

// The four stages of one step of length h. The middle two share a field lookup.
template <class Field>
struct stages {
  float h, qop;
  typename Field::sample start, middle, end;
  vec3 directions[4], slopes[4];

  GAINSMITH_INLINE float error() const {
    const vec3 e = slopes[0] - (slopes[1] + slopes[2]) + slopes[3];
    return h * h * (fabsf(e.x) + fabsf(e.y) + fabsf(e.z));
  }

  // A tangent at the end of the step, from that at its start.
  GAINSMITH_INLINE tangent carry(tangent t) const {
    // A stage's slope, differentiated through its position, its direction and q/p.
    const auto slope = [&](const typename Field::sample& b, vec3 direction, [[maybe_unused]] vec3 dx, vec3 dt) {
      if constexpr (Field::uniform) {
        const vec3 k = cross(dt, b.value * qop);
        return t.qop != 0 ? k + cross(direction, b.value) * t.qop : k;
      } else {
        const vec3 k = add_cross(pull(dx), dt, b.value * qop);
        return t.qop != 0 ? add_cross(k, direction, b.value * t.qop) : k;
      }
    };
    vec3 k[4];
    k[0] = slope(start, directions[0], t.position, t.direction);
    const vec3 halfway = t.position + t.direction * (h / 2) + k[0] * (h * h / 8);
    k[1] = slope(middle, directions[1], halfway, t.direction + k[0] * (h / 2));
    k[2] = slope(middle, directions[2], halfway, t.direction + k[1] * (h / 2));
    k[3] = slope(end, directions[3], t.position + t.direction * h + k[2] * (h * h / 2), t.direction + k[2] * h);
    advance(t.position, t.direction, h, k);
    return t;
  }

  // The same for a tangent that began as a shift of position. Only the gradient turns it, and so little
  // that the midpoint rule serves.
  GAINSMITH_INLINE tangent carry_shift(tangent t) const {
    if constexpr (!Field::uniform) {
      const vec3 pulled = pull(t.position + t.direction * (h / 2)), b = middle.value * qop;
      const vec3 first = add_cross(pulled, t.direction, b), halfway = t.direction + first * (h / 2);
      t = {t.position + halfway * h, t.direction + add_cross(pulled, halfway, b) * h, 0};
    }
    return t;
  }

 private:
  // What a shift of position adds to a slope. It is a small term, for which the middle of the step stands
  // for all of it. So no other lookup needs a gradient.
  GAINSMITH_INLINE vec3 pull(vec3 shift) const {
    const vec3 weight = (directions[1] + directions[2]) * (0.5f * qop);
    const auto by = [&](int axis) { return cross(weight, middle.gradient[axis]); };
    return by(0) * shift.x + by(1) * shift.y + by(2) * shift.z;
  }
};

// A particle on its way to a surface, from whose origin its position is counted.
template <class Field>
struct stepper {
  const Field& field;
  const surface& to;
  vec3 position, direction;
  float qop;
  float path = 0;  // So far. It is negative if the surface lay behind.
  float rest = 0;  // The last part of the path, which was no step.
  typename Field::sample here = {};

  // Steps until the particle lies on the surface, and shows each step's stages to `observe`.
  template <class Observer>
  GAINSMITH_INLINE status arrive(Observer observe) {
    if (!field.at(to.origin + position, here)) return status::left_field_map;
    float turned = 0, longest = largest_float;
    for (int count = 0; count < max_steps; ++count) {
      rest = path_to(to, position, direction);
      if (fabsf(rest) < arrived) {
        position = position + direction * rest;
        direction = direction + curvature() * rest;
        path += rest;
        return status::ok;
      }
      const float rate = length(here.value) * fabsf(qop), reach = max_turn * reciprocal(rate);
      // From further off the straight line says nothing, not even which way to go.
      const bool near = fabsf(rest) < fminf(reach, largest_float);
      if (!near && !is_finite(reach)) return status::missed_surface;
      stages<Field> step = {};
      const vec3 from = to.origin + position;
      float h = near ? aim(rest) : reach;
      if (longest < largest_float && fabsf(h) > longest) h = copysignf(fmaxf(0.9f * longest, shortest_step), h);
      if (!find_step(h, step)) return status::left_field_map;
      if (is_smooth(field, from, from + direction * rest)) longest = fabsf(step.h) * leeway(step.error());
      observe(step);
      advance(position, direction, step.h, step.slopes);
      direction = unit(direction);
      here = step.end;
      path += step.h;
      turned += fabsf(step.h) * rate;
      if (turned > pi) return status::looping;
    }
    return status::missed_surface;
  }

  // dT/ds.
  GAINSMITH_INLINE vec3 curvature() const { return slope(direction, here); }

  // Takes a tangent from the end of the last step over the rest of the way.
  GAINSMITH_INLINE tangent finish(tangent t) const {
    const vec3 bend = cross(t.direction * qop + direction * t.qop, here.value);
    return {t.position + t.direction * rest, t.direction + bend * rest, t.qop};
  }

 private:
  GAINSMITH_INLINE vec3 slope(vec3 t, const typename Field::sample& b) const { return cross(t, b.value * qop); }

  // Corrects a straight-line path for the bend, by aiming along the chord of the arc.
  GAINSMITH_INLINE float aim(float straight) const {
    const vec3 bend = curvature() * straight, chord = direction * (1 - dot(bend, bend) * (1 / 6.f)) + bend * 0.5f;
    const float correction = path_to(to, position + chord * straight, direction + bend);
    return fabsf(correction) < 0.5f * fabsf(straight) ? straight + correction : straight;
  }

  // A step of length h, or a shorter one if accuracy or the edge of the map demands it.
  GAINSMITH_INLINE bool find_step(float h, stages<Field>& step) const {
    for (;;) {
      const bool shortest = !(fabsf(h) > shortest_step && is_finite(h)), inside = try_step(h, step);
      if (shortest || (inside && step.error() <= step_tolerance)) return inside;
      h *= inside ? fmaxf(0.9f * leeway(step.error()), 0.2f) : 0.5f;
    }
  }

  GAINSMITH_INLINE bool try_step(float h, stages<Field>& step) const {
    auto& t = step.directions;
    auto& k = step.slopes;
    step.h = h, step.qop = qop, step.start = here;
    t[0] = direction, k[0] = curvature();
    // Past the edge of a map the rest is idle work, but a branch would cost every step more.
    bool inside = field.at(to.origin + position + t[0] * (h / 2) + k[0] * (h * h / 8), step.middle);
    t[1] = t[0] + k[0] * (h / 2), k[1] = slope(t[1], step.middle);
    t[2] = t[0] + k[1] * (h / 2), k[2] = slope(t[2], step.middle);
    inside &= field.at(to.origin + position + t[0] * h + k[2] * (h * h / 2), step.end);
    t[3] = t[0] + k[2] * h, k[3] = slope(t[3], step.end);
    return inside;
  }
};

}  // namespace gainsmith::fit::detail
