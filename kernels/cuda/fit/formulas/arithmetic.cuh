// Scalar arithmetic for the device and the host. On the device each function is a few
// instructions, good to about two units in the last place, with no slow path and no local memory.
#pragma once

#include "../../primitives.cuh"

namespace gainsmith::fit::detail {

constexpr float pi = 3.14159265f;
// What the float `pi` lacks of the true number.
constexpr float pi_rest = -8.74227766e-8f;
constexpr float largest_float = 3.40282347e38f;

GAINSMITH_INLINE float reciprocal(float x) { return formulas::recip(x); }
GAINSMITH_INLINE float root(float x) { return formulas::sqrt(x); }
GAINSMITH_INLINE float inverse_root(float x) { return formulas::rsqrt(x); }
GAINSMITH_INLINE float logarithm(float x) { return formulas::ln(x); }
GAINSMITH_INLINE float square(float x) { return x * x; }
GAINSMITH_INLINE bool is_finite(float x) { return fabsf(x) <= largest_float; }

// c0 + c1 x + c2 x^2 + ...
template <class... Higher>
GAINSMITH_INLINE float polynomial([[maybe_unused]] float x, float c0, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return c0;
  } else {
    return fmaf(polynomial(x, higher...), x, c0);
  }
}

// angle - turns * pi, without the error of the float `pi`.
GAINSMITH_INLINE float less_half_turns(float angle, float turns) {
  return fmaf(-turns, pi_rest, fmaf(-turns, pi, angle));
}

// The same angle in [-pi, pi].
GAINSMITH_INLINE float wrap_angle(float angle) { return less_half_turns(angle, 2 * rintf(angle * (0.5f / pi))); }

struct sine_cosine {
  float sin, cos;
};

// Of angle + offset, by Taylor's series about the nearest multiple of pi. The hardware's sine errs
// by 4e-7, a tenth of a well-measured theta's sigma, and the library's uses local memory.
GAINSMITH_INLINE sine_cosine sin_cos(float angle, float offset = 0) {
  const float turns = rintf((angle + offset) * (1 / pi)), x = less_half_turns(angle, turns) + offset, xx = x * x;
  const float sign = fmaf(4, floorf(0.5f * turns), fmaf(-2, turns, 1));  // (-1)^turns
  const float odd =
      polynomial(xx, -1 / 6.f, 1 / 120.f, -1 / 5040.f, 1 / 362880.f, -1 / 39916800.f, 1 / 6227020800.f);
  const float even =
      polynomial(xx, 1, -1 / 2.f, 1 / 24.f, -1 / 720.f, 1 / 40320.f, -1 / 3628800.f, 1 / 479001600.f);
  return {sign * fmaf(x * xx, odd, x), sign * even};
}

}  // namespace gainsmith::fit::detail
