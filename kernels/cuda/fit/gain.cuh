// Where the Kalman gain comes from.
//
// A gain has `static bool approximate(x, P, h, V, K)`, which the filter calls for each
// two-dimensional hit on loc0 and loc1. If that is false the filter uses the closed form. The
// covariances and chi2 stay true for any K.
#pragma once

#include "formulas/estimate.cuh"
#include "formulas/hit.cuh"

namespace gainsmith::fit {

// K = P H^T S^-1 for every hit.
struct closed_form {
  GAINSMITH_FIT_INLINE static bool approximate(const float (&)[6], const float (&)[6][6], projection,
                                               const float (&)[2][2], float (&)[6][2]) {
    return false;
  }
};

// The network of an exported header, such as `network<kalman_gain::projection>`. A namespace cannot
// be a template's argument, but its `gain` is found through the type of its own argument.
template <class Projection>
struct network {
  GAINSMITH_FIT_INLINE static bool approximate(const float (&x)[6], const float (&P)[6][6], projection h,
                                               const float (&V)[2][2], float (&K)[6][2]) {
    const auto source = call(0, x, P, Projection{2, {h.index[0], h.index[1]}, {h.sign[0], h.sign[1]}}, V, K);
    return source == decltype(source)::network;
  }

 private:
  // Only a header of the raw encoding reads x. The literal 0 prefers this overload where it exists.
  template <class X, class... Rest>
  GAINSMITH_FIT_INLINE static auto call(int, const X& x, Rest&&... rest) -> decltype(gain(x, rest...)) {
    return gain(x, rest...);
  }

  template <class X, class... Rest>
  GAINSMITH_FIT_INLINE static auto call(long, const X&, Rest&&... rest) {
    return gain(rest...);
  }
};

namespace detail {

// Asks `Gain` for the K of this update.
template <class Gain>
GAINSMITH_FIT_INLINE bool ask(const estimate& track, const crossing& hit, float (&K)[6][2]) {
  if (hit.h.dim() != 2 || !is_local(hit.h)) return false;
  // The compiler drops the elements that the gain does not read.
  float P[6][6];
  GAINSMITH_FIT_UNROLL
  for (int k = 0; k < 36; ++k) P[k / 6][k % 6] = track.covariance(k / 6, k % 6);
  const float V[2][2] = {{hit.covariance[0], hit.covariance[1]}, {hit.covariance[1], hit.covariance[2]}};
  return Gain::approximate(track.current, P, hit.h, V, K);
}

}  // namespace detail
}  // namespace gainsmith::fit
