// The covariance of five track parameters, as its lower triangle.
//
// Translated from tracking/formulas/src/covariance.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "math.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

GAINSMITH_INLINE Array<float, 5> row_of(const Array<float, 15>& covariance, u32 i);
template <class Linear> GAINSMITH_INLINE void transport(Array<float, 15>& covariance, const Linear& jacobian);

// A row of a covariance.
GAINSMITH_INLINE Array<float, 5> row_of(const Array<float, 15>& covariance, u32 i) {
  auto row = filled<5>(0.0f);
  GAINSMITH_UNROLL
  for (u32 j = 0; j < 5u; ++j) {
    row[j] = covariance[triangle(i, j)];
  }
  return row;
}

// Replaces the covariance C by J C Jᵀ.
template <class Linear> GAINSMITH_INLINE void transport(Array<float, 15>& covariance, const Linear& jacobian) {
  auto half = filled<5>(filled<5>(0.0f));
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    half[i] = jacobian.apply(row_of(covariance, i));
  }
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    const auto whole = jacobian.apply(array_of(half[0][i], half[1][i], half[2][i], half[3][i], half[4][i]));
    GAINSMITH_UNROLL
    for (u32 j = 0; j < i + 1; ++j) {
      covariance[triangle(i, j)] = whole[j];
    }
  }
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
