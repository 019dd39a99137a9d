// A hit's errors, made independent.
#pragma once

#include "../data.cuh"

namespace gainsmith::fit::detail {

// A hit of no error at all is given this variance, which can be divided by.
constexpr float least_variance = 1e-30f;

// V = [1 0; slope 1] diag(variances) [1 slope; 0 1]. A one-dimensional hit is given a second
// coordinate that tells nothing, so that both kinds take one path.
struct hit_noise {
  float variances[2], slope;
  bool valid;

  GAINSMITH_INLINE explicit hit_noise(const crossing& hit) {
    const bool two = hit.h.sign[1] != 0;
    const float v00 = hit.covariance[0], v10 = two ? hit.covariance[1] : 0, v11 = two ? hit.covariance[2] : 1;
    variances[0] = fmaxf(v00, least_variance);
    slope = v10 * reciprocal(variances[0]);
    const float rest = v11 - slope * v10;
    variances[1] = fmaxf(rest, least_variance);
    valid = v00 >= 0 && rest >= -1e-6f * v11 && is_finite(v00 + v11);
  }
};

// Whether H has no row beyond loc0 and loc1, as for every pixel, strip and straw.
GAINSMITH_INLINE bool is_local(projection h) { return h.index[0] < phi && (h.sign[1] == 0 || h.index[1] < phi); }

}  // namespace gainsmith::fit::detail
