// The filter as most fitters write it: a full covariance, Joseph's form, and each step stored for
// the smoother.
#pragma once

#include "../dense/filter.cuh"
#include "smoother.cuh"

namespace gainsmith::fit::detail {

class covariance_filter : public progress {
 public:
  // Room for a step on each of the track's crossings.
  using storage_type = stored_step*;

  GAINSMITH_INLINE explicit covariance_filter(stored_step* storage) : steps(storage) {}

  GAINSMITH_INLINE status start(const state& seed) {
    GAINSMITH_UNROLL
    for (int k = 0; k < 21; ++k) current[k % 6] = seed.parameters[k % 6], lower[k] = seed.covariance[k];
    seed_theta = current[theta], current[theta] = 0;
    return is_sound(seed) ? status::ok : status::invalid_covariance;
  }

  GAINSMITH_INLINE void start_smoothing() {}

  GAINSMITH_INLINE float covariance(int i, int j) const { return lower[i >= j ? triangle(i, j) : triangle(j, i)]; }

  // P <- J (P + Q) J^T.
  template <class Field>
  GAINSMITH_INLINE status predict(const settings<Field>& setup, const surface& from, float x0, const surface& to) {
    normalise(current, lower);
    steps[last].filtered = now();
    departure start;
    matrix<6, 6> J;
    status outcome = start.leave(from, x0, *this, setup.mass, setup.energy_loss);
    if (outcome == status::ok) outcome = dense_transport(setup.field, start, from, to, current, J);
    if (outcome != status::ok) return outcome;

    stored_step& step = steps[++last];
    const float noise[3] = {square(start.noise(phi)), square(start.noise(theta)), square(start.noise(qop))};
    add_sandwich(lower, J, with_noise(take_covariance(), noise));
    step.predicted = now();
    GAINSMITH_UNROLL
    for (int k = 0; k < 36; ++k) step.jacobian[k / 6][k % 6] = J.at[k / 6][k % 6], step.noise[k % 3] = noise[k % 3];
    return status::ok;
  }

  // P <- (I - K H) P (I - K H)^T + K V K^T. A network takes the place of S^-1, or else of K.
  template <class Gain>
  GAINSMITH_INLINE status update(const surface& on, const crossing& hit, float outlier_chi2) {
    const bool two = hit.h.dim() == 2;
    const float v10 = two ? hit.covariance[1] : 0;
    const matrix<2, 2> V = {{{hit.covariance[0], v10}, {v10, two ? hit.covariance[2] : 1}}};
    const auto H = projector(hit);
    const auto residual = residual_of(*this, on, hit);
    const auto cross = unpack(lower) * H.transposed();
    const auto seen = H * cross;
    proposal gain;
    matrix<2, 2> inverse;
    bool is_weighed = false;
    if constexpr (weighs<Gain>) {
      is_weighed = two && is_local(hit.h) && Gain::weigh(seen.at, V.at, inverse.at);
    } else {
      gain = ask<Gain>(*this, hit);
    }
    if (!(hit_noise(hit).valid && (is_weighed || invert(seen + V, inverse)))) return status::invalid_covariance;
    const float hit_chi2 = (residual.transposed() * inverse * residual).at[0][0];
    if (hit_chi2 > outlier_chi2) return ++outliers, status::ok;

    const auto K = gain.given ? matrix<6, 2>::of([&](int i, int j) { return gain.K[i][j]; }) : cross * inverse;
    const auto shift = K * residual;
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) current[i] += shift.at[i][0];
    add_sandwich(lower, matrix<6, 6>::identity() - K * H, take_covariance());
    add_sandwich(lower, K, V);
    chi2 += hit_chi2, measured += static_cast<unsigned>(hit.h.dim());
    return is_finite(chi2) ? status::ok : status::invalid_covariance;
  }

  // Smooths every step, and gives the result of a track whose filter ended in this way.
  GAINSMITH_INLINE result finish(status outcome) {
    if (outcome == status::ok && measured == 0) outcome = status::no_measurements;
    if (outcome != status::ok) return {outcome, 0, 0, 0, {}, {}};
    state smoothed = steps[last].filtered = now();
    GAINSMITH_ROLLED
    for (unsigned k = last; k > 0; --k) {
      // As whole copies they are loaded 16 bytes at a time.
      const stored_step step = steps[k - 1], next = steps[k];
      smoothed = steps[k - 1].filtered = smooth(step.filtered, next, smoothed);
    }
    const result fit = {outcome, measured > 5 ? measured - 5 : 0, outliers, chi2, absolute(smoothed), absolute(now())};
    return is_sound(fit.first) && is_sound(fit.last) ? fit : result{status::invalid_covariance, 0, 0, 0, {}, {}};
  }

 private:
  // False unless S is positive definite.
  GAINSMITH_INLINE static bool invert(const matrix<2, 2>& S, matrix<2, 2>& inverse) {
    const float determinant = S.at[0][0] * S.at[1][1] - square(S.at[1][0]);
    const float scale = reciprocal(determinant), off_diagonal = -S.at[1][0] * scale;
    inverse = {{{S.at[1][1] * scale, off_diagonal}, {off_diagonal, S.at[0][0] * scale}}};
    return S.at[0][0] > 0 && determinant > 0;
  }

  GAINSMITH_INLINE state now() const {
    state copy;
    GAINSMITH_UNROLL
    for (int k = 0; k < 21; ++k) copy.parameters[k % 6] = current[k % 6], copy.covariance[k] = lower[k];
    return copy;
  }

  // Leaves zeros, for the terms of the next covariance to be added to.
  GAINSMITH_INLINE matrix<6, 6> take_covariance() {
    const auto P = unpack(lower);
    GAINSMITH_UNROLL
    for (int k = 0; k < 21; ++k) lower[k] = -0.f;
    return P;
  }

  GAINSMITH_INLINE void normalise(float (&x)[6], float (&P)[21]) const {
    if (fold_theta(x)) {
      GAINSMITH_UNROLL
      for (int j = 0; j < 6; ++j) {
        if (j != theta) P[j < theta ? triangle(theta, j) : triangle(j, theta)] *= -1;
      }
    }
    x[phi] = wrap_angle(x[phi]);
  }

  GAINSMITH_INLINE state absolute(state s) const {
    normalise(s.parameters, s.covariance);
    s.parameters[theta] += seed_theta;
    return s;
  }

  GAINSMITH_INLINE static bool is_sound(const state& s) {
    bool sound = true;
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) {
      const float variance = s.covariance[triangle(i, i)];
      sound &= variance >= 0 && is_finite(variance + s.parameters[i]);
    }
    return sound;
  }

  stored_step* steps;
  unsigned last = 0;
  float lower[21] = {};  // The lower triangle of P.
};

}  // namespace gainsmith::fit::detail
