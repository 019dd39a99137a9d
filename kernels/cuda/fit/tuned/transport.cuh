// Transport that computes only the elements of the Jacobian that are not known beforehand.
#pragma once

#include "../fields/uniform.cuh"
#include "../formulas/transport.cuh"

namespace gainsmith::fit::detail {

// The derivatives by loc0, loc1, phi, theta and q/p behind the material. Nothing depends on the
// time, and q/p on nothing else.
struct sparse_jacobian {
  float rows[6][5];
};

template <class Field>
constexpr bool is_along_z = false;
template <>
inline constexpr bool is_along_z<field_along_z> = true;

// Whether a row is that of the identity, and is not stored.
template <class Field>
GAINSMITH_INLINE constexpr bool is_conserved(int index) {
  return index == qop || (index == theta && is_along_z<Field>);
}

// In any field: five tangents go through each step beside the particle.
template <class Field>
GAINSMITH_INLINE status sparse_transport(const Field& field, const departure& start, const surface& from,
                                             const surface& to, float (&x)[6], sparse_jacobian& jacobian) {
  tangent tangents[5];
  GAINSMITH_UNROLL
  for (int j = 0; j < 5; ++j) tangents[j] = start.by(j);
  stepper<Field> particle = start.towards(field, from, to);
  const status outcome = particle.arrive([&](const stages<Field>& step) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 5; ++j) tangents[j] = j < phi ? step.carry_shift(tangents[j]) : step.carry(tangents[j]);
  });
  if (outcome != status::ok) return outcome;

  const arrival end(particle);
  auto& J = jacobian.rows;
  GAINSMITH_UNROLL
  for (int j = 0; j < 5; ++j) {
    const tangent near = particle.finish(tangents[j]);
    const float slide = end.slide(near);
    const tangent t = end.slid(near, slide);
    J[loc0][j] = dot(end.point.gradients[0], t.position), J[loc1][j] = dot(end.point.gradients[1], t.position);
    J[phi][j] = dot(end.phi_gradient(), t.direction), J[theta][j] = dot(end.theta_gradient(), t.direction);
    J[time][j] = slide * start.slowness;
  }
  J[time][qop] += particle.path * start.slowness_by_qop;
  return end.move(x, start, particle.path);
}

// In a uniform field along z the steps carry no tangents: symmetry gives them from the path's ends.
GAINSMITH_INLINE status sparse_transport(const field_along_z& field, const departure& start, const surface& from,
                                             const surface& to, float (&x)[6], sparse_jacobian& jacobian) {
  stepper<field_along_z> particle = start.towards(field, from, to);
  const vec3 origin = particle.position;
  const status outcome = particle.arrive([](const stages<field_along_z>&) {});
  if (outcome != status::ok) return outcome;

  const arrival end(particle);
  const vec3 chord = particle.position - origin, d = end.direction;
  const float b = particle.here.value.z, s = particle.path, rate = particle.qop * b, turn = rate * s;
  const float cotangent = start.polar.cos * reciprocal(start.polar.sin), tt = turn * turn;
  // (1 - cos turn)/turn^2 and (turn - sin turn)/turn^2, to 1e-4 at half a circle.
  const float even = polynomial(tt, 1 / 2.f, -1 / 24.f, 1 / 720.f, -1 / 40320.f, 1 / 3628800.f, -1 / 479001600.f);
  const float odd =
      turn * polynomial(tt, 1 / 6.f, -1 / 120.f, 1 / 5040.f, -1 / 362880.f, 1 / 39916800.f, -1 / 6227020800.f);
  const auto steeper = [&](vec3 a, float path) {
    return vec3{a.x * cotangent, a.y * cotangent, -start.polar.sin * path};
  };
  const tangent tangents[5] = {
      start.by(loc0),
      start.by(loc1),
      // Phi turns the whole path about z, and theta stretches it across z and along it.
      {start.by(phi).position + turned_about_z(chord), turned_about_z(d), 0},
      {start.by(theta).position + steeper(chord, s), steeper(d, 1), 0},
      {vec3{d.y * even + d.x * odd, d.y * odd - d.x * even, 0} * (b * s * s), turned_about_z(d) * (-b * s), 1},
  };

  auto& J = jacobian.rows;
  GAINSMITH_UNROLL
  for (int j = 0; j < 5; ++j) {
    const float slide = end.slide(tangents[j]);
    const vec3 shift = end.slid(tangents[j], slide).position;
    J[loc0][j] = dot(end.point.gradients[0], shift), J[loc1][j] = dot(end.point.gradients[1], shift);
    J[phi][j] = -rate * slide;
    J[time][j] = slide * start.slowness;
  }
  J[phi][phi] += 1, J[phi][qop] -= b * s, J[time][qop] += s * start.slowness_by_qop;
  end.move(x, start, s, -turn, 0);
  return status::ok;
}

}  // namespace gainsmith::fit::detail
