// The filter of the baseline and the phased kernel: the textbook's equations in dense matrices.
#pragma once

#include "../../fit/formulas/reflection.cuh"
#include "../../fit/gain.cuh"
#include "transport.cuh"

namespace gainsmith::fit::detail {

// H, with a second row of zeros for a one-dimensional hit.
GAINSMITH_INLINE matrix<2, 6> projector(const crossing& hit) {
  return matrix<2, 6>::of([&](int r, int j) { return j == hit.h.index[r] ? float(hit.h.sign[r]) : 0; });
}

GAINSMITH_INLINE matrix<2, 1> residual_of(const progress& track, const surface& on, const crossing& hit) {
  const auto expected = projector(hit) * matrix<6, 1>::of([&](int i, int) { return track.parameter(i); });
  return matrix<2, 1>::of([&](int r, int) {
    return r < hit.h.dim() ? wrap_difference(on, hit.h.index[r], hit.value[r] - expected.at[r][0]) : 0;
  });
}

struct dense_filter : estimate {
  using estimate::estimate;

  // P <- J (P + Q) J^T, as the factor [J L, J sqrt(Q)].
  template <class Field>
  GAINSMITH_INLINE status predict(const settings<Field>& setup, const surface& from, float x0, const surface& to) {
    normalise();
    departure start;
    matrix<6, 6> J;
    status outcome = start.leave(from, x0, *this, setup.mass, setup.energy_loss);
    if (outcome == status::ok) outcome = dense_transport(setup.field, start, from, to, current, J);
    if (outcome != status::ok) return outcome;
    const auto noise = matrix<6, 3>::of([&](int i, int j) { return i == phi + j ? start.noise(i) : 0; });
    set_factor(J * beside(half(0), noise), beside(half(1), matrix<6, 3>{}));
    return status::ok;
  }

  // Joseph's form, P <- (I - K H) P (I - K H)^T + K V K^T, as the factor [L - K H L, K sqrt(V)].
  template <class Gain>
  GAINSMITH_INLINE status update(const surface& on, const crossing& hit, float outlier_chi2) {
    const proposal gain = ask<Gain>(*this, hit);
    const auto H = projector(hit);
    const auto residual = residual_of(*this, on, hit);
    const hit_noise noise(hit);
    const float sigma = root(noise.variances[0]);
    const matrix<2, 2> root_V = {{{sigma, 0}, {noise.slope * sigma, root(noise.variances[1])}}};

    // The innovation is this matrix times independent errors: those of the track, then those of the hit.
    const matrix<2, 8> innovation = beside(H * half(0), root_V);
    matrix<2, 2> whitener;
    if (!(noise.valid && invert_root(innovation, whitener))) return status::invalid_covariance;
    const matrix<2, 1> pull = whitener * residual;
    const float hit_chi2 = (pull.transposed() * pull).at[0][0];
    if (hit_chi2 > outlier_chi2) return ++outliers, status::ok;

    // K = L (H L)^T S^-1, and the first state's own gain G likewise from C.
    const auto directions = (whitener * H * half(0)).transposed();
    matrix<6, 2> K = half(0) * directions * whitener, G = half(1) * directions * whitener;
    if (gain.given) {
      const auto given = matrix<6, 2>::of([&](int i, int j) { return gain.K[i][j]; });
      matrix<6, 2> share;
      carry_back((given - K).at, share.at);
      K = given, G = G + share;
    }

    const matrix<6, 1> step = K * residual, first_step = G * residual;
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) current[i] += step.at[i][0], first[i] += first_step.at[i][0];
    const matrix<6, 2> none = {};
    set_factor(beside(half(0), none) - K * innovation, beside(half(1), none) - G * innovation);
    chi2 += hit_chi2, measured += static_cast<unsigned>(hit.h.dim());
    return is_finite(chi2) ? status::ok : status::invalid_covariance;
  }

 private:
  // L for 0, and C for 1.
  GAINSMITH_INLINE matrix<6, 6> half(int which) const {
    return matrix<6, 6>::of([&](int i, int j) { return factor[6 * which + i][j]; });
  }

  template <int Columns>
  GAINSMITH_INLINE void set_factor(const matrix<6, Columns>& L, const matrix<6, Columns>& C) {
    matrix<12, Columns> array = above(L, C);
    triangulate<6, Columns>(array.at);
    narrow(array.at);
  }

  // The W with W^T W = S^-1, for S = A A^T. Forming S would lose half the digits where it is nearly singular.
  GAINSMITH_INLINE static bool invert_root(matrix<2, 8> A, matrix<2, 2>& W) {
    triangulate<2, 8>(A.at);
    const float a = reciprocal(A.at[0][0]), b = reciprocal(A.at[1][1]);
    W = {{{a, 0}, {-A.at[1][0] * a * b, b}}};
    return square(A.at[0][0]) > 2 * least_variance && square(A.at[1][1]) > 2 * least_variance;
  }
};

}  // namespace gainsmith::fit::detail
