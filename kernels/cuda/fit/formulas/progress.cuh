// What every filter holds of a track beside its covariance.
#pragma once

#include "../data.cuh"

namespace gainsmith::fit::detail {

struct progress {
  // A state holds theta as its difference from the seed's. Near pi a float resolves 2e-7, and a
  // dozen updates would each round by a few hundredths of a sigma.
  float current[6] = {}, seed_theta = 0;
  float chi2 = 0;
  unsigned measured = 0, outliers = 0;

  GAINSMITH_INLINE float parameter(int i) const { return i == theta ? seed_theta + current[i] : current[i]; }

  // Brings theta into [0, pi]. True if an update had carried it over a pole, which turns phi by pi
  // and reverses the sense of theta's error.
  template <class Parameters>
  GAINSMITH_INLINE bool fold_theta(Parameters& x) const {
    const float whole = seed_theta + x[theta];
    if (whole >= 0 && whole <= pi) return false;
    const float wrapped = wrap_angle(whole);
    x[theta] = fabsf(wrapped) - seed_theta;
    if (wrapped < 0) x[phi] += pi;
    return wrapped < 0;
  }
};

}  // namespace gainsmith::fit::detail
