// Uses the shipped header as a fitter would, against a textbook gain in double. The program also
// holds a second model, and a second translation unit that includes the same header.

#include <cmath>
#include <cstdio>
#include <cstring>
#include <initializer_list>
#include <limits>

#include "kalman_gain.cuh"
#include "kalman_gain.cuh"
#include "second_gain.cuh"

using kalman_gain::projection;
using kalman_gain::status;

status column_major_gain(const float* P, projection h, const float* V, float* K);

namespace {

int failures = 0;

void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("failed: %s\n", what);
  ++failures;
}

template <class T>
struct update {
  T P[6][6], V[2][2] = {{T(0.4), T(0.25)}, {T(0.25), T(0.9)}}, K[6][2] = {};

  update() {
    for (int i = 0; i < 6; ++i) {
      for (int j = 0; j < 6; ++j) P[i][j] = T(std::pow(0.55, std::abs(i - j)) * (1 + 0.2 * i) * (1 + 0.2 * j));
    }
  }

  // The largest difference of K from P H^T (H P H^T + V)^-1.
  double error(projection h) const {
    double B[6][2] = {}, S[2][2] = {{1, 0}, {0, 1}}, worst = 0;
    for (int r = 0; r < h.dim; ++r) {
      for (int i = 0; i < 6; ++i) B[i][r] = h.sign[r] * double(P[i][h.index[r]]);
      for (int q = 0; q < h.dim; ++q) S[q][r] = h.sign[q] * B[h.index[q]][r] + double(V[q][r]);
    }
    for (int k = 0; k < 12; ++k) {
      const int i = k / 2, j = k % 2;
      const double exact = (B[i][j] * S[1 - j][1 - j] - B[i][1 - j] * S[0][1]) / (S[0][0] * S[1][1] - S[0][1] * S[0][1]);
      const double difference = std::fabs(exact - double(K[i][j]));
      if (!(difference <= worst)) worst = difference;
    }
    return worst;
  }

  bool gives(projection h, status expected, double tolerance) {
    return kalman_gain::gain(P, h, V, K) == expected && error(h) < tolerance;
  }

  bool is_invalid(projection h) {
    K[3][1] = 7;
    bool zero = kalman_gain::gain(P, h, V, K) == status::invalid;
    for (int k = 0; k < 12; ++k) zero = zero && K[k / 2][k % 2] == 0;
    return zero;
  }
};

constexpr projection local{2, {0, 1}, {1, 1}};
constexpr double network_error = 0.01;

template <class T>
void check_precision(double rounding) {
  update<T> u;
  expect(kalman_gain::gain(u.P, u.V, u.K) == status::network && u.error(local) < network_error, "a correlated V");
  for (int k = 0; k < 8; ++k) {
    const projection h{2, {k & 1, !(k & 1)}, {k & 2 ? -1 : 1, k & 4 ? -1 : 1}};
    expect(u.gives(h, status::network, network_error), "swapped and negated axes");
  }
  expect(u.gives({2, {0, 5}, {-1, 1}}, status::exact, rounding), "a hit with time");

  for (const T unused : {T(0), T(3.4e38), std::numeric_limits<T>::quiet_NaN()}) {
    update<T> strip;
    strip.V[1][1] = strip.V[1][0] = strip.V[0][1] = unused;
    expect(strip.gives({1, {0, 0}, {1, 0}}, status::exact, rounding), "a strip on loc0");
    expect(strip.gives({1, {1, 99}, {-1, 0}}, status::exact, rounding), "a negated strip on loc1");
  }

  update<T> huge;
  huge.V[1][1] = T(3.4e38);
  expect(huge.gives(local, status::exact, rounding) && std::fabs(double(huge.K[1][1])) < 1e-30, "a 2D hit with a huge V11");

  update<T> steep;
  steep.P[0][1] = steep.P[1][0] = T(1.19);
  steep.V[0][0] = steep.V[1][1] = T(0.01), steep.V[0][1] = steep.V[1][0] = 0;
  expect(steep.gives(local, status::exact, 1000 * rounding), "a correlation past the domain");

  for (const projection h : {projection{0, {0, 1}, {1, 1}}, projection{3, {0, 1}, {1, 1}}, projection{2, {1, 1}, {1, 1}},
                             projection{2, {0, 6}, {1, 1}}, projection{2, {0, 1}, {1, 2}}, projection{1, {-1, 0}, {1, 1}}}) {
    expect(u.is_invalid(h), "a bad projection");
  }
  for (const T bad : {std::numeric_limits<T>::quiet_NaN(), std::numeric_limits<T>::infinity()}) {
    update<T> spoiled;
    spoiled.P[4][1] = spoiled.P[1][4] = bad;
    expect(spoiled.is_invalid(local), "a number that is not finite");
  }
  u.V[0][0] = T(-0.01);
  expect(u.is_invalid(local), "a negative variance");
  u.V[0][0] = 1, u.V[0][1] = u.V[1][0] = 5;
  expect(u.is_invalid(local), "an indefinite S");
}

void check_column_major_caller() {
  update<float> u;
  const projection h{2, {1, 0}, {-1, 1}};
  float P[36], V[4], K[12];
  for (int k = 0; k < 36; ++k) P[k] = u.P[k % 6][k / 6];
  for (int k = 0; k < 4; ++k) V[k] = u.V[k % 2][k / 2];
  expect(column_major_gain(P, h, V, K) == status::network, "the status for a column-major caller");
  for (int k = 0; k < 12; ++k) u.K[k % 6][k / 6] = K[k];
  expect(u.error(h) < network_error, "the gain for a column-major caller");
}

void check_second_model() {
  update<double> first, second;
  expect(kalman_gain::gain(first.P, first.V, first.K) == status::network &&
             second_gain::gain(second.P, second.V, second.K) == second_gain::status::network &&
             first.K[2][0] != second.K[2][0] && std::strcmp(kalman_gain::model_sha256, second_gain::model_sha256) != 0,
         "two models keep their own weights");
}

}  // namespace

int main() {
  check_precision<float>(1e-6);
  check_precision<double>(1e-14);
  check_column_major_caller();
  check_second_model();
  std::printf("%d failures\n", failures);
  return failures != 0;
}
