// The filter of the tuned kernel: the equations of `dense_filter`, less every product with a known zero.
#pragma once

#include "../formulas/reflection.cuh"
#include "../gain.cuh"
#include "innovation.cuh"
#include "transport.cuh"

namespace gainsmith::fit::detail {

// Where the field has a gradient the steps need every register. The first `Parked` rows of the factor then
// wait in the storage: the 6 of L, or with those of C all 12.
template <int Parked>
struct tuned_filter : estimate {
  using estimate::estimate;

  static constexpr int stored = estimate::stored + (Parked > 0 ? 21 + 6 * (Parked - 6) : 0);

  template <class Field>
  GAINSMITH_INLINE status predict(const settings<Field>& setup, const surface& from, float x0, const surface& to) {
    normalise();
    departure start;
    status outcome = start.leave(from, x0, *this, setup.mass, setup.energy_loss);
    if (outcome != status::ok) return outcome;
    add_material(start);
    sparse_jacobian jacobian;
    for_each_parked([](float& element, float& slot) { slot = element; });
    forget_storage();
    outcome = sparse_transport(setup.field, start, from, to, current, jacobian);
    for_each_parked([](float& element, float& slot) { element = slot; });
    if (outcome == status::ok) transport_factor<Field>(jacobian);
    return outcome;
  }

  template <class Gain>
  GAINSMITH_INLINE status update(const surface& on, const crossing& hit, float outlier_chi2) {
    if (!is_local(hit.h)) return take(innovation<6>(*this, on, hit, closed_form{}), hit, {}, outlier_chi2);
    if constexpr (weighs<Gain>) {
      return take(innovation<2>(*this, on, hit, Gain{}), hit, {}, outlier_chi2);
    } else {
      const proposal gain = ask<Gain>(*this, hit);
      return take(innovation<2>(*this, on, hit, closed_form{}), hit, gain, outlier_chi2);
    }
  }

 private:
  // Keeps the compiler from holding copies of the storage in registers, only to spill them.
  GAINSMITH_INLINE static void forget_storage() {
#ifdef __CUDA_ARCH__
    asm volatile("" ::: "memory");
#endif
  }

  // Each of those elements, with its slot in the storage.
  template <class Visitor>
  GAINSMITH_INLINE void for_each_parked(Visitor visit) {
    GAINSMITH_UNROLL
    for (int k = 0; k < 6 * Parked; ++k) {
      const int i = k / 6, j = k % 6;
      if (j <= i) visit(factor[i][j], first[estimate::stored + (i < 6 ? triangle(i, j) : k - 15)]);
    }
  }

  // Before the transport each noise is a single element, and the rows above it need no reflection.
  GAINSMITH_INLINE void add_material(const departure& start) {
    float array[12][9];
    widen(array);
    array[phi][6] = start.noise(phi), array[theta][7] = start.noise(theta), array[qop][8] = start.noise(qop);
    reflect<phi, 6, 7>(array);
    reflect<theta, 6, 8>(array);
    reflect<qop, 6, 9>(array);
    reflect<time, 6, 9>(array);
    narrow(array);
    GAINSMITH_UNROLL
    for (int j = 0; j <= qop; ++j) factor[qop][j] *= start.effect.qop_derivative;
  }

  // L <- J L, made triangular again. The last column holds the time's own error, and takes no part.
  template <class Field>
  GAINSMITH_INLINE void transport_factor(const sparse_jacobian& jacobian) {
    float array[12][6];
    widen(array);
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) {
      if (is_conserved<Field>(i)) continue;
      GAINSMITH_UNROLL
      for (int j = 0; j < 5; ++j) {
        float sum = jacobian.rows[i][j] * factor[j][j];
        GAINSMITH_UNROLL
        for (int k = j + 1; k < 5; ++k) sum += jacobian.rows[i][k] * factor[k][j];
        array[i][j] = i == time ? sum + factor[time][j] : sum;
      }
    }
    triangulate<5, 5>(array);
    narrow(array);
  }

  // For a hit on the first `Size` parameters.
  template <int Size>
  GAINSMITH_INLINE status take(const innovation<Size>& news, const crossing& hit, const proposal& gain, float outlier_chi2) {
    if (!news.valid) return status::invalid_covariance;
    if (news.chi2 > outlier_chi2) return ++outliers, status::ok;
    chi2 += news.chi2, measured += static_cast<unsigned>(hit.h.dim());

    // An inexact K differs from the exact one by these columns for each pull. They are
    // independent of every error that the exact update leaves, which makes Joseph's form a sum.
    float excess[6][2];
    if (gain.given) {
      GAINSMITH_UNROLL
      for (int i = 0; i < 6; ++i) {
        excess[i][0] = gain.K[i][0] * news.root_S[0][0] + gain.K[i][1] * news.root_S[1][0] - times(i, news.gains[0]);
        excess[i][1] = gain.K[i][1] * news.root_S[1][1] - times(i, news.gains[1]);
      }
    }
    update_errors(news);
    if (gain.given) add_excess(excess, news.pulls);
    return is_finite(chi2) ? status::ok : status::invalid_covariance;
  }

  template <int Size>
  GAINSMITH_INLINE void update_errors(const innovation<Size>& news) {
    float mean[Size];
    GAINSMITH_UNROLL
    for (int j = 0; j < Size; ++j) mean[j] = news.gains[0][j] * news.pulls[0] + news.gains[1][j] * news.pulls[1];
    GAINSMITH_UNROLL
    for (int i = 0; i < 12; ++i) {
      (i < 6 ? current[i] : first[i - 6]) += times(i, mean);
      GAINSMITH_UNROLL
      for (int j = 0; j < Size; ++j) {
        if (j <= i) factor[i][j] *= news.shrink[j][j];
        GAINSMITH_UNROLL
        for (int k = j + 1; k < Size; ++k) {
          if (k <= i) factor[i][j] += factor[i][k] * news.shrink[k][j];
        }
      }
    }
  }

  GAINSMITH_INLINE void add_excess(const float (&excess)[6][2], const float (&pulls)[2]) {
    float share[6][2], array[12][8];
    carry_back(excess, share);
    widen(array);
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) {
      current[i] += excess[i][0] * pulls[0] + excess[i][1] * pulls[1];
      first[i] += share[i][0] * pulls[0] + share[i][1] * pulls[1];
      array[i][6] = excess[i][0], array[i][7] = excess[i][1];
      array[6 + i][6] = share[i][0], array[6 + i][7] = share[i][1];
    }
    reflect<loc0, 6, 8>(array);
    reflect<loc1, 6, 8>(array);
    reflect<phi, 6, 8>(array);
    reflect<theta, 6, 8>(array);
    reflect<qop, 6, 8>(array);
    reflect<time, 6, 8>(array);
    narrow(array);
  }

  // Row i of the factor, times the first `Size` errors.
  template <int Size>
  GAINSMITH_INLINE float times(int i, const float (&errors)[Size]) const {
    float sum = factor[i][0] * errors[0];
    GAINSMITH_UNROLL
    for (int j = 1; j < Size; ++j) {
      if (j <= i) sum += factor[i][j] * errors[j];
    }
    return sum;
  }
};

}  // namespace gainsmith::fit::detail
