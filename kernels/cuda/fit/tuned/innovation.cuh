// A hit as it bears on the independent errors e of an `estimate`.
//
// L is lower triangular, so a hit on the first `Size` parameters sees the first `Size` errors only.
// For a pixel or a strip that is two of the six, and the whole update is worked out on a 2x2 matrix.
#pragma once

#include "../formulas/estimate.cuh"
#include "../formulas/geometry.cuh"
#include "../formulas/hit.cuh"
#include "../gain.cuh"

namespace gainsmith::fit::detail {

template <int Size>
struct innovation {
  float residual[2];
  float root_S[2][2];        // Lower triangular: the residual is this times `pulls`.
  float pulls[2];            // Independent, and of unit variance.
  float gains[2][Size];      // The mean of e is the sum of gains[r] * pulls[r].
  float shrink[Size][Size];  // Lower triangular: the covariance of e is this times its transpose.
  float chi2;
  bool valid;

  template <class Gain>
  GAINSMITH_INLINE innovation(const estimate& track, const surface& on, const crossing& hit, Gain) {
    float rows[2][Size] = {};  // H L.
    GAINSMITH_UNROLL
    for (int r = 0; r < 2; ++r) {
      float expected = 0;
      GAINSMITH_UNROLL
      for (int i = 0; i < Size; ++i) {
        const float h = hit.h.index[r] == i ? float(hit.h.sign[r]) : 0;
        expected += h * track.parameter(i);
        GAINSMITH_UNROLL
        for (int j = 0; j <= i; ++j) rows[r][j] += h * track.factor[i][j];
      }
      residual[r] = hit.h.sign[r] != 0 ? wrap_difference(on, hit.h.index[r], hit.value[r] - expected) : 0;
    }
    const hit_noise noise(hit);
    if constexpr (weighs<Gain>) {
      if (hit.h.dim() == 2 && weigh<Gain>(rows, hit, noise)) return;
    }
    GAINSMITH_UNROLL
    for (int k = 0; k < Size * Size; ++k) shrink[k / Size][k % Size] = k / Size == k % Size ? 1 : 0;

    // The two coordinates come in one after the other, the second less what it shares with the first.
    root_S[0][0] = observe(rows[0], noise.variances[0], gains[0]);
    root_S[1][0] = noise.slope * root_S[0][0];
    GAINSMITH_UNROLL
    for (int j = 0; j < Size; ++j) {
      rows[1][j] -= noise.slope * rows[0][j];
      root_S[1][0] += rows[1][j] * gains[0][j];
    }
    root_S[1][1] = observe(rows[1], noise.variances[1], gains[1]);
    pulls[0] = residual[0] * reciprocal(root_S[0][0]);
    pulls[1] = (residual[1] - root_S[1][0] * pulls[0]) * reciprocal(root_S[1][1]);
    valid = noise.valid && square(fminf(root_S[0][0], root_S[1][1])) > 2 * least_variance;
    chi2 = square(pulls[0]) + square(pulls[1]);
  }

 private:
  // The update by a network's W in place of S^-1, if it gives one. With A = H L, the errors get the gain G = A^T W,
  // and Joseph's form leaves them the factor [I - G A, G sqrt(V)]. `pulls` are then the plain residuals.
  template <class Gain>
  GAINSMITH_INLINE bool weigh(const float (&A)[2][2], const crossing& hit, const hit_noise& noise) {
    const auto dot = [&](int r, int s) { return A[r][0] * A[s][0] + A[r][1] * A[s][1]; };
    const float seen[2][2] = {{dot(0, 0), dot(1, 0)}, {dot(1, 0), dot(1, 1)}};
    const float V[2][2] = {{hit.covariance[0], hit.covariance[1]}, {hit.covariance[1], hit.covariance[2]}};
    float W[2][2], joseph[2][4];
    if (!Gain::weigh(seen, V, W)) return false;
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      const float first = gains[0][j] = A[0][j] * W[0][0] + A[1][j] * W[1][0];
      const float second = gains[1][j] = A[0][j] * W[1][0] + A[1][j] * W[1][1];
      joseph[j][0] = (j == 0) - first * A[0][0] - second * A[1][0];
      joseph[j][1] = (j == 1) - first * A[0][1] - second * A[1][1];
      joseph[j][2] = first + second * noise.slope, joseph[j][3] = second;
      pulls[j] = residual[j];
    }
    // Gram-Schmidt makes it triangular, with the noise's variances as the weights of the last two columns.
    const auto overlap = [&](const float (&a)[4], const float (&b)[4]) {
      return a[0] * b[0] + a[1] * b[1] + a[2] * noise.variances[0] * b[2] + a[3] * noise.variances[1] * b[3];
    };
    const float squares = overlap(joseph[0], joseph[0]), inverse = inverse_root(squares);
    shrink[0][0] = squares * inverse, shrink[1][0] = overlap(joseph[0], joseph[1]) * inverse;
    GAINSMITH_UNROLL
    for (int k = 0; k < 4; ++k) joseph[1][k] -= shrink[1][0] * inverse * joseph[0][k];
    shrink[1][1] = root(overlap(joseph[1], joseph[1]));
    chi2 = residual[0] * (residual[0] * W[0][0] + 2 * residual[1] * W[1][0]) + square(residual[1]) * W[1][1];
    return valid = true;
  }

  // Takes in one measurement of row . e, by plane rotations that keep `shrink` triangular (Carlson's
  // update). Returns the standard deviation of its residual.
  GAINSMITH_INLINE float observe(const float (&row)[Size], float variance, float (&gain)[Size]) {
    float sigma = root(variance);
    GAINSMITH_UNROLL
    for (int j = Size - 1; j >= 0; --j) {
      float seen = row[j] * shrink[j][j];
      GAINSMITH_UNROLL
      for (int i = j + 1; i < Size; ++i) seen += row[i] * shrink[i][j];
      variance += seen * seen;
      const float inverse = inverse_root(variance), cos = sigma * inverse, sin = seen * inverse;
      sigma = variance * inverse;
      gain[j] = sin * shrink[j][j];
      shrink[j][j] *= cos;
      GAINSMITH_UNROLL
      for (int i = j + 1; i < Size; ++i) {
        const float old = shrink[i][j];
        shrink[i][j] = cos * old - sin * gain[i];
        gain[i] = cos * gain[i] + sin * old;
      }
    }
    return sigma;
  }
};

}  // namespace gainsmith::fit::detail
