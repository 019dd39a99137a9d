// The exact field of a thin coil around the z axis. The f64 twin, `solenoid.rs`, names the integrals.
#pragma once

#include "axial.cuh"

namespace gainsmith::fit {
namespace detail {

// What one end of a coil adds to the field, in units of the coil's radius.
//
// All of it follows from the arithmetic-geometric mean of the least and the greatest distance to the rim,
// which doubles its digits at each turn. The steps of that mean give the elliptic integrals of the first and
// second kind. Only Bz needs the third, for which p, c and s follow Bulirsch's algorithm.
struct coil_end {
  float z;
  float arithmetic, geometric;  // Both are `growth` times their means.
  float p, c, s;
  float gap, squares;  // The last step of the mean, and a weighted sum of the squares of all.
  float growth = 2;

  // Takes the first turn. gamma is (1 - r)/(1 + r).
  GAINSMITH_INLINE coil_end(float r, float height, float gamma, float inverse_gamma) : z(height) {
    const float far = root(far_squared(r)), near = root(near_squared(r));
    p = fabsf(gamma) * far + near * fabsf(inverse_gamma), c = 1 + inverse_gamma;
    s = 2 * (copysignf(far, gamma) + near * fabsf(inverse_gamma));
    arithmetic = far + near, geometric = 2 * root(far * near);
    gap = 4 * r * reciprocal(arithmetic), squares = gap * gap;
  }

  GAINSMITH_INLINE void turn() {
    const float product = arithmetic * geometric, inverse = reciprocal(p), ratio = product * inverse;
    const float next_c = c + s * inverse;
    p += ratio, s = 2 * (s + c * ratio), c = next_c;
    gap = arithmetic - geometric, squares = 2 * squares + gap * gap;
    arithmetic += geometric, geometric = 2 * root(product), growth *= 2;
  }

  // What is left of the mean is then below a float's rounding.
  GAINSMITH_INLINE bool is_unsettled() const { return gap > 7e-4f * arithmetic; }

  // (-4 r Br, (1 + r) Bz).
  GAINSMITH_INLINE r_and_z field() const {
    return {squares * inverse_arithmetic(), z * (s + c * arithmetic) * inverse_both()};
  }

  // (r dBr/dz, dBz/dz), which is the field of a loop of wire.
  GAINSMITH_INLINE r_and_z by_z(float r) const {
    const float mean_square = 1 + r * r + z * z, rest = squares * reciprocal(4 * growth);
    const float common = 2 * r * r - mean_square * rest;
    const float weight = growth * inverse_arithmetic() * reciprocal(far_squared(r) * near_squared(r));
    return {weight * z * common, weight * (mean_square - 2 * rest - common)};
  }

 private:
  GAINSMITH_INLINE float far_squared(float r) const { return z * z + square(1 + r); }
  // The floor keeps the field finite on the rim itself.
  GAINSMITH_INLINE float near_squared(float r) const { return z * z + (square(1 - r) + 1e-12f); }
  GAINSMITH_INLINE float inverse_both() const { return reciprocal(arithmetic * (arithmetic + p)); }
  GAINSMITH_INLINE float inverse_arithmetic() const { return inverse_both() * (arithmetic + p); }
};

}  // namespace detail

struct solenoid {
  float tesla;           // Bz at the centre.
  float radius, length;  // mm.

  static constexpr bool uniform = false;
  using sample = field_sample;

  GAINSMITH_INLINE bool at(vec3 position, sample& out) const {
    using namespace detail;
    const float per_mm = reciprocal(radius), half = 0.5f * length * per_mm;
    const float scale = 0.5f * tesla * tesla_unit * root(1 + half * half) * reciprocal(half);
    const vec3 x = position * per_mm;
    // Bz and Br/r are flat near the axis, and are taken from a thousandth of the radius.
    const float rr = fmaxf(x.x * x.x + x.y * x.y, 1e-6f), inverse_r = inverse_root(rr), r = rr * inverse_r;
    const float inside = r == 1 ? 1e-9f : 1 - r, inverse_product = reciprocal(inside * (1 + r));
    const float inverse_sum = inverse_product * inside, gamma = inside * inverse_sum;
    const float inverse_gamma = inverse_product * square(1 + r);
    coil_end behind(r, x.z + half, gamma, inverse_gamma), ahead(r, x.z - half, gamma, inverse_gamma);
    // Unrolled, the turns take fewer instructions but longer to fetch.
    GAINSMITH_ROLLED
    do {
      behind.turn(), ahead.turn();
    } while (behind.is_unsettled() || ahead.is_unsettled());

    const float over_r = scale * inverse_r;
    const r_and_z b = {0.25f * over_r * (ahead.field().r - behind.field().r),
                       scale * inverse_sum * (behind.field().z - ahead.field().z)};
    const r_and_z by_z = {over_r * per_mm * (behind.by_z(r).r - ahead.by_z(r).r),
                          scale * per_mm * (behind.by_z(r).z - ahead.by_z(r).z)};
    // Off the winding, div B = 0 and curl B = 0 give the radial derivatives.
    const float spread = b.r * inverse_r * per_mm;
    out = axial_sample({x.y * inverse_r, x.x * inverse_r}, b, spread, {-spread - by_z.z, by_z.r}, by_z);
    return true;
  }
};

// For the stepper. Bz jumps at the winding.
GAINSMITH_INLINE bool is_smooth(const solenoid& coil, vec3 from, vec3 to) {
  return fmaxf(from.x * from.x + from.y * from.y, to.x * to.x + to.y * to.y) < detail::square(0.9f * coil.radius);
}

}  // namespace gainsmith::fit
