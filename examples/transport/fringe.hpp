// Tracks from z = 0 to 500 mm through the fringe field of a dipole, in mm, e/GeV and tesla.
#pragma once

#include <cmath>
#include <random>

#ifdef __CUDACC__
#define FRINGE_FUNCTION __host__ __device__ __forceinline__
#else
#define FRINGE_FUNCTION inline
#endif

namespace fringe {

constexpr double length = 500, centre = 700, width = 500;

template <class T>
struct track {
  T x, y, tx, ty, qop;
};

template <class T>
struct pair {
  T x, y;
};

template <class T>
struct vector {
  T x, y, z;
};

// The field, which is 1 T along y at the magnet's centre.
struct exact_field {
  FRINGE_FUNCTION vector<double> operator()(double x, double y, double z) const {
    const double u = (z - centre) / width, fall = exp(-u * u) / (width * width);
    return {fall * 0.1 * x * y, fall * (width * width + 0.05 * x * x), fall * -2 * y * (z - centre)};
  }
};

// The change of both slopes with z.
template <class T>
FRINGE_FUNCTION pair<T> bend(T tx, T ty, T qop, const vector<T>& b) {
  const T k = T(2.99792458e-4) * qop * sqrt(1 + tx * tx + ty * ty), along = b.z + tx * b.x + ty * b.y;
  const T squared = 1 + tx * tx + ty * ty;
  return {k * (ty * along - squared * b.y), k * (squared * b.x - tx * along)};
}

// Where a track ends, by so many steps of Runge-Kutta-Nystrom. A step looks the field up twice: its start has the
// field of the end before it, and the last end needs none.
template <int Steps, class T, class Field>
FRINGE_FUNCTION pair<T> propagate(track<T> t, const Field& field) {
  constexpr T h = length / Steps, half = h / 2, sixth = h / 6;
  vector<T> b = field(t.x, t.y, T(0));
  for (int step = 0; step < Steps; ++step) {
    const pair<T> k1 = bend(t.tx, t.ty, t.qop, b);
    b = field(t.x + half * (t.tx + h / 4 * k1.x), t.y + half * (t.ty + h / 4 * k1.y), step * h + half);
    const pair<T> k2 = bend(t.tx + half * k1.x, t.ty + half * k1.y, t.qop, b);
    const pair<T> k3 = bend(t.tx + half * k2.x, t.ty + half * k2.y, t.qop, b);
    t.x += h * (t.tx + sixth * (k1.x + k2.x + k3.x)), t.y += h * (t.ty + sixth * (k1.y + k2.y + k3.y));
    if (step + 1 == Steps) break;
    b = field(t.x, t.y, step * h + h);
    const pair<T> k4 = bend(t.tx + h * k3.x, t.ty + h * k3.y, t.qop, b);
    t.tx += sixth * (k1.x + 2 * (k2.x + k3.x) + k4.x), t.ty += sixth * (k1.y + 2 * (k2.y + k3.y) + k4.y);
  }
  return {t.x, t.y};
}

inline pair<double> true_end(const track<float>& t) {
  return propagate<25>(track<double>{t.x, t.y, t.tx, t.ty, t.qop}, exact_field{});
}

// A track above 2 GeV, within 200 mm of the axis and 0.25 of its direction.
inline track<float> random_track(std::mt19937& generator) {
  const auto within = [&](double most) { return static_cast<float>(most * (generator() / 2147483647.5 - 1)); };
  return {within(200), within(200), within(0.25), within(0.25), within(0.5)};
}

}  // namespace fringe
