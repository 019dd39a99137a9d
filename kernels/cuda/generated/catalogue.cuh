// What the catalogues of all the selector's sites share. Each ends with the positions of a candidate's hits.
//
// Translated from tracking/formulas/src/catalogue.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "math.cuh"
#include "vector.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// The features of each hit: x, y, z, r and φ.
constexpr u32 kHitFeatures = 5;

GAINSMITH_INLINE float hit_feature(Vec3 at, u32 which);

// One of those.
GAINSMITH_INLINE float hit_feature(Vec3 at, u32 which) {
  if (which < 3) {
    if (which == 0) {
      return at.x;
    } else if (which == 1) {
      return at.y;
    } else {
      return at.z;
    }
  }
  return which == 3 ? at.xy().norm() : azimuth(at.x, at.y);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
