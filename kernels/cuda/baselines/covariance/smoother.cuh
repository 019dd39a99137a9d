// The Rauch-Tung-Striebel smoother, which goes back over the stored steps of a track.
#pragma once

#include "../../fit/data.cuh"
#include "../dense/matrix.cuh"

namespace gainsmith::fit::detail {

GAINSMITH_INLINE matrix<6, 6> unpack(const float (&lower)[21]) {
  return matrix<6, 6>::of([&](int i, int j) { return lower[i >= j ? triangle(i, j) : triangle(j, i)]; });
}

// M P M^T. The compiler drops the upper triangle, which is never read.
template <int Size>
GAINSMITH_INLINE void add_sandwich(float (&lower)[21], const matrix<6, Size>& M, const matrix<Size, Size>& P) {
  const matrix<6, 6> product = M * P * M.transposed();
  GAINSMITH_UNROLL
  for (int k = 0; k < 36; ++k) {
    if (k % 6 <= k / 6) lower[triangle(k / 6, k % 6)] += product.at[k / 6][k % 6];
  }
}

// P + Q, behind the material of a crossing.
GAINSMITH_INLINE matrix<6, 6> with_noise(matrix<6, 6> P, const float (&noise)[3]) {
  GAINSMITH_UNROLL
  for (int k = 0; k < 3; ++k) P.at[phi + k][phi + k] += noise[k];
  return P;
}

// B P^-1, by the LDL^T factors of P. A parameter that the earlier ones fix is passed over.
GAINSMITH_INLINE matrix<6, 6> divide(matrix<6, 6> B, matrix<6, 6> P) {
  float inverse[6];
  GAINSMITH_UNROLL
  for (int j = 0; j < 6; ++j) inverse[j] = 1e-7f * P.at[j][j];
  GAINSMITH_UNROLL
  for (int j = 0; j < 6; ++j) {
    inverse[j] = P.at[j][j] > inverse[j] + 1e-30f ? reciprocal(P.at[j][j]) : 0;
    GAINSMITH_UNROLL
    for (int i = j + 1; i < 6; ++i) {
      const float share = P.at[i][j] * inverse[j];
      GAINSMITH_UNROLL
      for (int k = 0; k < 6; ++k) {
        if (k > j && k <= i) P.at[i][k] -= share * P.at[k][j];
        B.at[k][i] -= share * B.at[k][j];
      }
    }
  }
  GAINSMITH_UNROLL
  for (int j = 5; j >= 0; --j) {
    GAINSMITH_UNROLL
    for (int k = 0; k < 6; ++k) {
      GAINSMITH_UNROLL
      for (int i = j + 1; i < 6; ++i) B.at[k][j] -= P.at[i][j] * B.at[k][i];
      B.at[k][j] *= inverse[j];
    }
  }
  return B;
}

// The smoothed state of a step, from its filtered state and the smoothed one of the next.
GAINSMITH_INLINE state smooth(const state& filtered, const stored_step& next, const state& smoothed) {
  const auto F = matrix<6, 6>::of([&](int i, int j) { return next.jacobian[i][j]; });
  const auto P = unpack(filtered.covariance);
  const auto A = divide(P * F.transposed(), unpack(next.predicted.covariance));
  const auto shift = A * matrix<6, 1>::of([&](int i, int) {
    const float difference = smoothed.parameters[i] - next.predicted.parameters[i];
    return i == phi ? wrap_angle(difference) : difference;
  });

  // The textbook's P + A (P_smoothed - P_predicted) A^T, written as a sum of squares. In a float
  // the difference gives negative variances.
  state result = {};
  const auto carried = A * F;
  add_sandwich(result.covariance, matrix<6, 6>::identity() - carried, P);
  add_sandwich(result.covariance, A, unpack(smoothed.covariance));
  add_sandwich(result.covariance, matrix<6, 3>::of([&](int i, int j) { return carried.at[i][phi + j]; }),
               matrix<3, 3>::of([&](int i, int j) { return i == j ? next.noise[i] : 0; }));
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) result.parameters[i] = filtered.parameters[i] + shift.at[i][0];
  return result;
}

}  // namespace gainsmith::fit::detail
