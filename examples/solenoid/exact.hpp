// The exact field of a thin solenoid. Each end of the coil contributes two complete elliptic
// integrals in Bulirsch's general form (Derby and Olbert, Am. J. Phys. 78, 229).
#pragma once

#include <cmath>
#include <random>

#ifdef __CUDACC__
#define SOLENOID_FUNCTION __host__ __device__ __forceinline__
#else
#define SOLENOID_FUNCTION inline
#endif

namespace coil {

constexpr double tesla = 2, radius = 1200, half_length = 3000;  // Bz at the centre, and mm.
constexpr double diagonal = 3231.0988842807024;                 // hypot(radius, half_length)

template <class T>
struct vector {
  T r, z;
};

// What the end at a distance z contributes, for r < radius. The two integrals share one
// arithmetic-geometric mean, which doubles its digits at each turn, and one reciprocal in each.
template <class T>
SOLENOID_FUNCTION vector<T> end(T r, T z) {
  constexpr T a = radius, tolerance = sizeof(T) == 4 ? 1e-3 : 1e-8;
  const T gamma = (a - r) / (a + r), inverse_far = 1 / std::sqrt(z * z + (a + r) * (a + r));
  T arithmetic = 1, geometric = std::sqrt(z * z + (a - r) * (a - r)) * inverse_far;
  T p = gamma;  // The axial integral's. The radial one's stays equal to `arithmetic`.
  vector<T> c{1, 1}, s{-1, 1};
  for (;;) {
    const T product = arithmetic * geometric, both = 1 / (arithmetic * p), inverse_p = both * arithmetic;
    const vector<T> before = c;
    c = {c.r + s.r * (both * p), c.z + s.z * inverse_p};
    s = {2 * (s.r + before.r * geometric), 2 * (s.z + before.z * (product * inverse_p))};
    p += product * inverse_p;
    const bool unsettled = std::fabs(arithmetic - geometric) > tolerance * arithmetic;
    arithmetic += geometric;
    if (!unsettled) break;
    geometric = 2 * std::sqrt(product);
  }
  const T sum = (arithmetic + p) * (a + r), common = a * inverse_far / (arithmetic * arithmetic * sum);
  return {(s.r + c.r * arithmetic) * T(0.5) * sum * common, (s.z + c.z * arithmetic) * arithmetic * z * common};
}

// (Br, Bz) in tesla.
template <class T>
SOLENOID_FUNCTION vector<T> field(T r, T z) {
  constexpr T scale = tesla * diagonal / (2 * half_length);
  const vector<T> behind = end(r, z + T(half_length)), ahead = end(r, z - T(half_length));
  return {(behind.r - ahead.r) * scale, (behind.z - ahead.z) * scale};
}

// A point drawn evenly from the volume inside the coil.
inline vector<double> random_point(std::mt19937& generator) {
  const double u = (generator() + 0.5) / 0x1p32, v = (generator() + 0.5) / 0x1p32;
  return {radius * std::sqrt(u), half_length * (2 * v - 1)};
}

}  // namespace coil
