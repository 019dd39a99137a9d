// Small dense matrices. Every loop is unrolled, so that they live in registers as far as those go.
#pragma once

#include "../../fit/formulas/arithmetic.cuh"

namespace gainsmith::fit::detail {

template <int Rows, int Columns>
struct matrix {
  float at[Rows][Columns];

  // The matrix of element(row, column).
  template <class Element>
  GAINSMITH_INLINE static matrix of(Element element) {
    matrix m;
    GAINSMITH_UNROLL
    for (int i = 0; i < Rows; ++i) {
      GAINSMITH_UNROLL
      for (int j = 0; j < Columns; ++j) m.at[i][j] = element(i, j);
    }
    return m;
  }

  GAINSMITH_INLINE static matrix identity() {
    return of([](int i, int j) { return i == j ? 1.f : 0.f; });
  }

  GAINSMITH_INLINE matrix<Columns, Rows> transposed() const {
    return matrix<Columns, Rows>::of([&](int i, int j) { return at[j][i]; });
  }

  GAINSMITH_INLINE matrix operator+(const matrix& other) const {
    return of([&](int i, int j) { return at[i][j] + other.at[i][j]; });
  }

  GAINSMITH_INLINE matrix operator-(const matrix& other) const {
    return of([&](int i, int j) { return at[i][j] - other.at[i][j]; });
  }

  template <int Width>
  GAINSMITH_INLINE matrix<Rows, Width> operator*(const matrix<Columns, Width>& other) const {
    return matrix<Rows, Width>::of([&](int i, int j) {
      float sum = at[i][0] * other.at[0][j];
      GAINSMITH_UNROLL
      for (int k = 1; k < Columns; ++k) sum += at[i][k] * other.at[k][j];
      return sum;
    });
  }
};

template <int Rows, int Left, int Right>
GAINSMITH_INLINE matrix<Rows, Left + Right> beside(const matrix<Rows, Left>& a, const matrix<Rows, Right>& b) {
  return matrix<Rows, Left + Right>::of([&](int i, int j) { return j < Left ? a.at[i][j] : b.at[i][j - Left]; });
}

template <int Upper, int Lower, int Columns>
GAINSMITH_INLINE matrix<Upper + Lower, Columns> above(const matrix<Upper, Columns>& a,
                                                          const matrix<Lower, Columns>& b) {
  return beside(a.transposed(), b.transposed()).transposed();
}

}  // namespace gainsmith::fit::detail
