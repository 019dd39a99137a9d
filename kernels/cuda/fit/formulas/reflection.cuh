// Householder reflections of an array's columns. They leave A A^T as it was.
#pragma once

#include "arithmetic.cuh"

namespace gainsmith::fit::detail {

// Gathers the elements of `Row` in the columns [First, End) into its diagonal element. The rows
// above it must be zero in all those columns.
template <int Row, int First, int End, int Rows, int Columns>
GAINSMITH_INLINE void reflect(float (&a)[Rows][Columns]) {
  // The small addition gives a row of zeros a reflection too.
  const float pivot = a[Row][Row] + copysignf(1e-18f, a[Row][Row]);
  float squares = pivot * pivot;
  GAINSMITH_UNROLL
  for (int j = First; j < End; ++j) squares += square(a[Row][j]);
  const float inverse_norm = copysignf(inverse_root(squares), pivot), norm = squares * inverse_norm;
  const float inverse_head = reciprocal(pivot + norm), head_weight = 1 + pivot * inverse_norm;

  GAINSMITH_UNROLL
  for (int i = Row + 1; i < Rows; ++i) {
    float overlap = a[i][Row];
    GAINSMITH_UNROLL
    for (int j = First; j < End; ++j) overlap += a[i][j] * (a[Row][j] * inverse_head);
    a[i][Row] -= overlap * head_weight;
    GAINSMITH_UNROLL
    for (int j = First; j < End; ++j) a[i][j] -= overlap * (a[Row][j] * inverse_norm);
  }
  a[Row][Row] = -norm;
  GAINSMITH_UNROLL
  for (int j = First; j < End; ++j) a[Row][j] = 0;
}

// Makes the first `Size` rows lower triangular, where they are zero from column `End` on.
template <int Size, int End, int Row = 0, int Rows, int Columns>
GAINSMITH_INLINE void triangulate(float (&a)[Rows][Columns]) {
  if constexpr (Row < Size && Row + 1 < End) {
    reflect<Row, Row + 1, End>(a);
    triangulate<Size, End, Row + 1>(a);
  }
}

}  // namespace gainsmith::fit::detail
