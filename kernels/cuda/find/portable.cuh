// What the automaton takes from the layer, and its smallest functions.
#pragma once

#include "../layer/device.cuh"

namespace gainsmith::find {

using gainsmith::layer::atomic_add, gainsmith::layer::atomic_max, gainsmith::layer::u32, gainsmith::layer::u64;

constexpr float tau = 6.28318531f;
constexpr float largest = 3.40282347e38f;

GAINSMITH_FN u32 bits_of(float x) {
  u32 bits;
  memcpy(&bits, &x, sizeof bits);
  return bits;
}

GAINSMITH_FN float float_of(u32 bits) {
  float x;
  memcpy(&x, &bits, sizeof x);
  return x;
}

GAINSMITH_FN float square(float x) { return x * x; }

// Which of `parts` unit intervals from 0 holds x. The outer ones have no end, and the first takes NaN.
GAINSMITH_FN u32 interval_of(float x, u32 parts) { return static_cast<u32>(fminf(fmaxf(x, 0.0f), parts - 1.0f)); }

}  // namespace gainsmith::find
