// All that the automaton asks of a device: a way to mark its functions, and two atomic operations.
// Without CUDA they are plain, for a host that runs one index after another.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>
#include <string.h>
#endif

#ifdef __CUDACC__
#define GAINSMITH_FN __host__ __device__ inline
#else
#define GAINSMITH_FN inline
#endif

namespace gainsmith::find {

using u32 = unsigned;
using u64 = unsigned long long;

constexpr float tau = 6.28318531f;
constexpr float largest = 3.40282347e38f;

// Returns what was there before.
template <class T>
GAINSMITH_FN T atomic_add(T& sum, T more) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&sum, more);
#else
  return (sum += more) - more;
#endif
}

template <class T>
GAINSMITH_FN void atomic_max(T& most, T value) {
#ifdef __CUDA_ARCH__
  atomicMax(&most, value);
#else
  most = value > most ? value : most;
#endif
}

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
