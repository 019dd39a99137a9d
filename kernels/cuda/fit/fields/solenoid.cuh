// The exact field of a thin coil around the z axis. The f64 twin, `solenoid.rs`, has the derivation.
#pragma once

#include "axial.cuh"

namespace gainsmith::fit {
namespace detail {

// The integral over a quarter turn of (c cos^2 + s sin^2) / ((cos^2 + root_p^2 sin^2) sqrt(cos^2 + kc^2 sin^2)).
struct integrand {
  float root_p, c, s;
};

// Bulirsch's algorithm. All share one arithmetic-geometric mean, which doubles its digits at each turn.
template <int Count>
GAINSMITH_FIT_INLINE void elliptic(float kc, integrand (&terms)[Count], float (&integrals)[Count]) {
  GAINSMITH_FIT_UNROLL
  for (integrand& term : terms) term.s *= reciprocal(term.root_p);
  float arithmetic = 1, geometric = kc;
  for (bool unsettled = true; unsettled;) {
    const float product = arithmetic * geometric;
    GAINSMITH_FIT_UNROLL
    for (integrand& term : terms) {
      const float inverse = reciprocal(term.root_p), ratio = product * inverse;
      term = {term.root_p + ratio, term.c + term.s * inverse, 2 * (term.s + term.c * ratio)};
    }
    unsettled = fabsf(arithmetic - geometric) > 3e-4f * arithmetic;
    arithmetic += geometric;
    geometric = 2 * root(product);
  }
  GAINSMITH_FIT_UNROLL
  for (int k = 0; k < Count; ++k) {
    const integrand& term = terms[k];
    integrals[k] = 0.5f * pi * (term.s + term.c * arithmetic) * reciprocal(arithmetic * (arithmetic + term.root_p));
  }
}

// What one end of a coil of radius `a` adds to the field and to its derivative along z.
struct coil_end {
  r_and_z field, by_z;

  GAINSMITH_FIT_INLINE coil_end(float a, float r, float z) {
    const float inverse_sum = reciprocal(a + r), gamma = (a - r) * inverse_sum;
    const float inverse_far = inverse_root(z * z + square(a + r));
    // The floors keep the field finite on the winding itself.
    const float kc = fmaxf(root(z * z + square(a - r)) * inverse_far, 1e-6f);
    integrand terms[4] = {{1, 1, -1}, {fmaxf(fabsf(gamma), 1e-9f), 1, gamma}, {kc, -1, 1}, {kc, a + r, a - r}};
    float integrals[4];
    elliptic(kc, terms, integrals);
    const float sheet = a * inverse_far, loop = sheet * square(inverse_far);
    field = {integrals[0] * sheet, integrals[1] * sheet * z * inverse_sum};
    by_z = {integrals[2] * loop * z, integrals[3] * loop};
  }
};

}  // namespace detail

struct solenoid {
  float tesla;           // Bz at the centre.
  float radius, length;  // mm.

  static constexpr bool uniform = false;
  using sample = field_sample;

  GAINSMITH_FIT_INLINE bool at(vec3 position, sample& out) const {
    using namespace detail;
    const float r = length_across_z(position), half = 0.5f * length;
    const float scale = tesla * root(radius * radius + half * half) * reciprocal(pi * half);
    r_and_z b = {}, by_z = {};
    // As two copies of the code, the ends make the whole fit take twice as long.
    GAINSMITH_FIT_ROLLED
    for (float side = 1; side > -2; side -= 2) {
      const coil_end end(radius, r, position.z + side * half);
      const float weight = side * scale;
      const auto add = [&](r_and_z& sum, r_and_z term) { sum.r += weight * term.r, sum.z += weight * term.z; };
      add(b, end.field), add(by_z, end.by_z);
    }
    // Off the winding, div B = 0 and curl B = 0 give the radial derivatives.
    const float spread = r > near_axis ? b.r * reciprocal(r) : -0.5f * by_z.z;
    out = axial_sample(position, r, b, {-spread - by_z.z, by_z.r}, by_z);
    return true;
  }
};

}  // namespace gainsmith::fit
