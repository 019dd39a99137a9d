// The fit that gainsmith's own launcher chooses. It defines FIT_FIELD and FIT_GAIN as types, and
// FIT_KERNEL as the name of a kernel.
#pragma once

#include "../arguments.cuh"

namespace gainsmith::fit::launcher {

enum class kernel { baseline, phased, tuned, covariance };
constexpr kernel chosen = kernel::FIT_KERNEL;

template <class Gain>
GAINSMITH_INLINE void fit_one(const batch& tracks, const arguments& a, unsigned index,
                                  [[maybe_unused]] stored_step* steps) {
  settings<FIT_FIELD> setup = {{}, a.mass, a.outlier_chi2, a.energy_loss};
  read(a, setup.field);
  if constexpr (chosen == kernel::covariance) fit_covariance<Gain>(tracks, setup, index, steps);
  if constexpr (chosen == kernel::baseline) fit_baseline<Gain>(tracks, setup, index);
  if constexpr (chosen == kernel::phased) fit_phased<Gain>(tracks, setup, index);
  if constexpr (chosen == kernel::tuned) fit_tuned<Gain>(tracks, setup, index);
}

}  // namespace gainsmith::fit::launcher
