// Elementary functions.
//
// Translated from tracking/formulas/src/math.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// Stands for no index.
constexpr u32 kNone = 0xffff'ffff;
// More than any length, variance or score.
constexpr float kLarge = 1e30f;
// Residuals follow Student's t with so many degrees of freedom, for the tails of scattering.
constexpr float kTails = 6.0f;
// What the float `PI` lacks of π.
constexpr float kPiRest = -8.742278e-8f;

GAINSMITH_INLINE float square(float x);
GAINSMITH_INLINE u32 interval(float x, float intervals);
GAINSMITH_INLINE u32 part_of(float x, Array<float, 2> range, float parts);
GAINSMITH_INLINE float wrapped(float x, float period);
GAINSMITH_INLINE float student(float chi2);
GAINSMITH_INLINE float arc_over_chord(float sine);
GAINSMITH_INLINE float arcsine(float x);
GAINSMITH_INLINE float arctangent_ratio(float x);
GAINSMITH_INLINE float rough_azimuth(float x, float y);
GAINSMITH_INLINE float azimuth(float x, float y);
GAINSMITH_INLINE float octant_tangent(float x, float y);
GAINSMITH_INLINE float unfolded(float angle, float x, float y);
GAINSMITH_INLINE Array<float, 2> sin_cos(float angle);
GAINSMITH_INLINE float exponential(float x);
GAINSMITH_INLINE float rough_log(float x);
GAINSMITH_INLINE u32 triangle(u32 i, u32 j);

// x².
GAINSMITH_INLINE float square(float x) {
  return x * x;
}

// Which of so many unit intervals from 0 holds x. The outer ones have no end, and the last takes NaN.
GAINSMITH_INLINE u32 interval(float x, float intervals) {
  return u32(max(min(x, intervals - 0.5f), 0.0f));
}

// Which of so many equal parts of a range holds x. The outer ones have no end.
GAINSMITH_INLINE u32 part_of(float x, Array<float, 2> range, float parts) {
  return interval((x - range[0]) * recip(range[1] - range[0]) * parts, parts);
}

// x less the nearest multiple of a period.
GAINSMITH_INLINE float wrapped(float x, float period) {
  return x - period * round_ties_even(x * recip(period));
}

// What exp(−χ²/2) is to a Gaussian, for residuals with tails.
GAINSMITH_INLINE float student(float chi2) {
  return square(square(recip(1.0f + chi2 * (1.0f / kTails))));
}

// The length of an arc over that of its chord, from the sine of its half angle.
GAINSMITH_INLINE float arc_over_chord(float sine) {
  const auto s = sine * sine;
  return 1.0f + s * (0.16666667f + s * (0.075f + s * 0.04464286f));
}

// The arcsine by its series, which is good to 0.1 mrad up to 30°.
GAINSMITH_INLINE float arcsine(float x) {
  return x * arc_over_chord(x);
}

// atan(x) / x, to 2e-4 at 1.
GAINSMITH_INLINE float arctangent_ratio(float x) {
  const auto a = x * x;
  return (945.0f + a * (735.0f + 64.0f * a)) * recip(945.0f + a * (1050.0f + 225.0f * a));
}

// The azimuth of a point to 2e-4, which is enough to find its bin.
GAINSMITH_INLINE float rough_azimuth(float x, float y) {
  const auto tangent = octant_tangent(x, y);
  return unfolded(tangent * arctangent_ratio(tangent), x, y);
}

// The azimuth of a point, to a float's precision.
GAINSMITH_INLINE float azimuth(float x, float y) {
  const auto tangent = octant_tangent(x, y);
  const auto of_half = tangent / (1.0f + sqrt(1.0f + tangent * tangent));
  return unfolded(2.0f * of_half * arctangent_ratio(of_half), x, y);
}

// The tangent of a point's angle to the nearer axis.
GAINSMITH_INLINE float octant_tangent(float x, float y) {
  return min(abs(x), abs(y)) * recip(max(max(abs(x), abs(y)), 1e-30f));
}

// A point's azimuth, from its angle to the nearer axis.
GAINSMITH_INLINE float unfolded(float angle, float x, float y) {
  const auto in_quadrant = abs(y) > abs(x) ? kFracPi2 - angle : angle;
  return copysign(x < 0.0f ? kPi - in_quadrant : in_quadrant, y);
}

// The sine and the cosine of an angle within ±3π, by Taylor's series about the nearest multiple of π.
GAINSMITH_INLINE Array<float, 2> sin_cos(float angle) {
  const auto turns = round_ties_even(angle * (2.0f / kTau));
  const auto x = angle - turns * kPi - turns * kPiRest;
  const auto xx = x * x;
  const auto sign = 1.0f - 2.0f * abs(wrapped(turns, 2.0f));
  auto odd = 1.0f;
  auto even = 1.0f;
  GAINSMITH_UNROLL
  for (u32 term = 0; term < 6u; ++term) {
    const auto order = float(12 - 2 * term);
    odd = 1.0f - xx * odd * (1.0f / (order * (order + 1.0f)));
    even = 1.0f - xx * even * (1.0f / (order * (order - 1.0f)));
  }
  return array_of(sign * x * odd, sign * even);
}

// exp(x), to 3e-5 within ±4: the sixteenth power of Padé's approximation.
GAINSMITH_INLINE float exponential(float x) {
  const auto half = x * (1.0f / 32.0f);
  const auto even = 1.0f + x * x * (1.0f / 3072.0f);
  return square(square(square(square((even + half) * recip(even - half)))));
}

// The logarithm of |x| to base 2, linear between the powers of two: the bits of a float, read as a number.
GAINSMITH_INLINE float rough_log(float x) {
  return float(int(to_bits(abs(x))) - 0x3f80'0000) * (1.0f / 8388608.0f);
}

// The position of an element of a symmetric matrix in its lower triangle, row by row.
GAINSMITH_INLINE u32 triangle(u32 i, u32 j) {
  return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
