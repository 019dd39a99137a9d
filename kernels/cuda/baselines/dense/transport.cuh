// Transport as a generic fitter does it: an 8x8 Jacobian of the free parameters
// (position, time, direction, q/p) for each step, between an 8x6 and a 6x8 change of coordinates.
#pragma once

#include "../../fit/formulas/transport.cuh"
#include "matrix.cuh"

namespace gainsmith::fit::detail {

constexpr int free_position = 0, free_time = 3, free_direction = 4, free_qop = 7;

template <int Columns>
GAINSMITH_INLINE void set_column(matrix<8, Columns>& m, int column, const tangent& t, float time_derivative) {
  const vec3 &x = t.position, &d = t.direction;
  const float elements[8] = {x.x, x.y, x.z, time_derivative, d.x, d.y, d.z, t.qop};
  GAINSMITH_UNROLL
  for (int i = 0; i < 8; ++i) m.at[i][column] = elements[i];
}

// The tangent of one free parameter.
GAINSMITH_INLINE tangent free_axis(int index) {
  const auto is = [&](int other) { return index == other ? 1.f : 0.f; };
  return {{is(0), is(1), is(2)}, {is(4), is(5), is(6)}, is(free_qop)};
}

GAINSMITH_INLINE matrix<8, 6> bound_to_free(const departure& start) {
  matrix<8, 6> m = {};
  GAINSMITH_UNROLL
  for (int j = loc0; j <= qop; ++j) set_column(m, j, start.by(j), 0);
  m.at[free_qop][qop] = start.effect.qop_derivative;
  m.at[free_time][time] = 1;
  return m;
}

template <class Field>
GAINSMITH_INLINE matrix<8, 8> step_jacobian(const stages<Field>& step, const departure& start) {
  auto m = matrix<8, 8>::identity();
  // A uniform field carries a shift of position along unchanged.
  GAINSMITH_UNROLL
  for (int j = Field::uniform ? free_direction : free_position; j < 8; ++j) {
    const tangent t = j < free_direction ? step.carry_shift(free_axis(j)) : step.carry(free_axis(j));
    if (j != free_time) set_column(m, j, t, 0);
  }
  m.at[free_time][free_qop] = step.h * start.slowness_by_qop;
  return m;
}

// From the end of the last step into the surface, which a neighbouring track meets after another path.
template <class Field>
GAINSMITH_INLINE matrix<8, 8> path_correction(const stepper<Field>& particle, const departure& start,
                                                  const arrival& end) {
  auto m = matrix<8, 8>::identity();
  GAINSMITH_UNROLL
  for (int j = 0; j < 8; ++j) {
    const tangent t = j < free_direction ? free_axis(j) : particle.finish(free_axis(j));
    const float slide = end.slide(t);
    if (j != free_time) set_column(m, j, end.slid(t, slide), slide * start.slowness);
  }
  m.at[free_time][free_qop] += particle.rest * start.slowness_by_qop;
  return m;
}

GAINSMITH_INLINE matrix<6, 8> free_to_bound(const arrival& end) {
  matrix<8, 6> m = {};
  set_column(m, loc0, {end.point.gradients[0], {}, 0}, 0);
  set_column(m, loc1, {end.point.gradients[1], {}, 0}, 0);
  set_column(m, phi, {{}, end.phi_gradient(), 0}, 0);
  set_column(m, theta, {{}, end.theta_gradient(), 0}, 0);
  m.at[free_qop][qop] = m.at[free_time][time] = 1;
  return m.transposed();
}

// Moves the parameters `x` from `start` to the surface `to`, and gives the Jacobian.
template <class Field>
GAINSMITH_INLINE status dense_transport(const Field& field, const departure& start, const surface& from,
                                            const surface& to, float (&x)[6], matrix<6, 6>& jacobian) {
  stepper<Field> particle = start.towards(field, from, to);
  auto steps = matrix<8, 8>::identity();
  const status outcome =
      particle.arrive([&](const stages<Field>& step) { steps = step_jacobian(step, start) * steps; });
  if (outcome != status::ok) return outcome;
  const arrival end(particle);
  jacobian = free_to_bound(end) * path_correction(particle, start, end) * steps * bound_to_free(start);
  return end.move(x, start, particle.path);
}

}  // namespace gainsmith::fit::detail
