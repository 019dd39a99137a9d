// Where the Kalman gain comes from.
//
// A gain that is not exact has `static bool approximate(x, P, h, V, K)`, which is asked about each
// two-dimensional hit on loc0 and loc1. If that is false the filter uses the closed form. The
// covariances stay true for any K.
//
// One that `replaces_inverse` also has `static bool weigh(HPH, V, W)`, where W stands for S^-1. The covariance
// filter and the tuned one then ask that, and invert nothing where it is true. Their chi2 has the error of W.
#pragma once

#include "formulas/estimate.cuh"
#include "formulas/hit.cuh"

namespace gainsmith::fit {

// K = P H^T S^-1 for every hit.
struct closed_form {
  static constexpr bool is_exact = true;
};

namespace detail {

template <class Projection, class = void>
constexpr bool has_weight = false;
template <class Projection>
constexpr bool has_weight<Projection, decltype(void(weight(Projection{}, {}, {}, *static_cast<float (*)[2][2]>(nullptr))))> =
    true;

template <class Gain, class = void>
constexpr bool weighs = false;
template <class Gain>
constexpr bool weighs<Gain, decltype(void(Gain::replaces_inverse))> = Gain::replaces_inverse;

}  // namespace detail

// The network of an exported header, such as `network<kalman_gain::projection>`. A namespace cannot
// be a template's argument, but its `gain` is found through the type of its own argument.
template <class Projection>
struct network {
  static constexpr bool is_exact = false;
  // A header of the compact encoding has `weight`.
  static constexpr bool replaces_inverse = detail::has_weight<Projection>;

  GAINSMITH_INLINE static bool weigh(const float (&HPH)[2][2], const float (&V)[2][2], float (&W)[2][2]) {
    return weight(Projection{2, {0, 1}, {1, 1}}, HPH, V, W);
  }

  GAINSMITH_INLINE static bool approximate(const float (&x)[6], const float (&P)[6][6], projection h,
                                               const float (&V)[2][2], float (&K)[6][2]) {
    const Projection rows = {2, {h.index[0], h.index[1]}, {h.sign[0], h.sign[1]}};
    const auto source = call(0, x, P, rows, V, K);
    return source == decltype(source)::network;
  }

 private:
  // Only a header of the raw encoding reads x. The literal 0 prefers this overload where it exists.
  template <class X, class... Rest>
  GAINSMITH_INLINE static auto call(int, X& x, Rest&... rest) -> decltype(gain(x, rest...)) {
    return gain(x, rest...);
  }

  template <class X, class... Rest>
  GAINSMITH_INLINE static auto call(long, X&, Rest&... rest) {
    return gain(rest...);
  }
};

namespace detail {

// A gain's answer about one hit.
struct proposal {
  float K[6][2];
  bool given = false;
};

template <class Gain, class Filter>
GAINSMITH_INLINE proposal ask([[maybe_unused]] const Filter& track, [[maybe_unused]] const crossing& hit) {
  proposal answer;
  if constexpr (!Gain::is_exact) {
    if (hit.h.dim() != 2 || !is_local(hit.h)) return answer;
    // The compiler drops the elements that the gain does not read.
    float x[6], P[6][6];
    GAINSMITH_UNROLL
    for (int k = 0; k < 36; ++k) x[k / 6] = track.parameter(k / 6), P[k / 6][k % 6] = track.covariance(k / 6, k % 6);
    const float V[2][2] = {{hit.covariance[0], hit.covariance[1]}, {hit.covariance[1], hit.covariance[2]}};
    answer.given = Gain::approximate(x, P, hit.h, V, answer.K);
  }
  return answer;
}

}  // namespace detail
}  // namespace gainsmith::fit
