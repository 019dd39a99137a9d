// Corrects an electron's plain fit for bremsstrahlung, with the network of a tuning.
#pragma once

#include "generated/electron/correction.cuh"
#include "generated/electron/history.cuh"

namespace gainsmith::electron {

using formulas::electron::kComponents, formulas::electron::kInputs, formulas::electron::kTargets;
using inputs = formulas::Array<float, kInputs>;

// Stands in the place of a network, and leaves every fit as it is.
struct plain_fit {
  GAINSMITH_FN static void correct(const inputs&, formulas::Track&) {}
};

// `Model` has the `component` and the `mixture()` of a network's header, whose status for the trained range is 0.
template <class Model>
struct network {
  GAINSMITH_INLINE static void correct(const inputs& in, formulas::Track& track) {
    typename Model::component out[kTargets][kComponents];
    const bool is_inside = static_cast<int>(Model::mixture(in.elements, out)) == 0;
    formulas::Array<formulas::Array<formulas::electron::Component, kComponents>, kTargets> mixtures;
    GAINSMITH_UNROLL
    for (unsigned k = 0; k < kTargets * kComponents; ++k) {
      const auto& [weight, mean, width] = out[k / kComponents][k % kComponents];
      mixtures[k / kComponents][k % kComponents] = {weight, mean, width};
    }
    formulas::electron::correct(track, mixtures, is_inside);
  }
};

}  // namespace gainsmith::electron
