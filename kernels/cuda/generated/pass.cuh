// A pass is one run of the seeding, the CKF and the ambiguity resolution, on the hits that earlier passes have left.
//
// Translated from tracking/formulas/src/pass.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "ckf/tables.cuh"
#include "seeding/tables.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

using ckf::PassCuts;
using seeding::Cuts;

// What steers one pass.
struct Pass {
  // The cuts of its seeding.
  Cuts seeding;
  // Those of its CKF.
  PassCuts ckf;
  // Where its layers begin among those of all passes.
  u32 first_layer;
  // Where its pairs begin among those of all passes, and their end.
  Array<u32, 2> pairs;
  // 1 if the loopers that have been found by its end are then followed on.
  u32 ends_with_loopers;

  GAINSMITH_INLINE bool is_first() const;
};

// Whether it is the pass for prompt tracks, with which every chain begins.
GAINSMITH_INLINE bool Pass::is_first() const {
  return this->ckf.kind == 0;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
