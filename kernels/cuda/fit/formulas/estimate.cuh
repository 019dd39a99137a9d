// What a filter knows of a track: its current state and its first, in square-root form.
//
// With independent errors e of unit variance, the current state errs by L e, and the first state by
// C e plus a part of covariance D that no later hit can see. Predictions and updates act on L and C
// together, which smooths the first state on the way: nothing is stored for each hit, no 6x6 matrix
// is inverted, and every variance is a sum of squares.
#pragma once

#include "progress.cuh"

namespace gainsmith::fit::detail {

// An array whose elements lie `stride` apart, as each thread's do in shared memory.
struct strided {
  float* data;
  unsigned stride;

  GAINSMITH_INLINE float& operator[](int i) const { return data[static_cast<unsigned>(i) * stride]; }
};

struct estimate : progress {
  // What is touched least lies in this many floats, wherever the caller has room.
  static constexpr int stored = 6 + 21;
  using storage_type = strided;

  strided first;
  float factor[12][6] = {};  // L, which is lower triangular, above C.
  strided unseen;            // D, as a lower triangle.

  GAINSMITH_INLINE explicit estimate(strided storage) : first(storage), unseen{&storage[6], storage.stride} {
    GAINSMITH_UNROLL
    for (int k = 0; k < stored; ++k) storage[k] = 0;
  }

  GAINSMITH_INLINE status start(const state& seed) {
    float total = 0;
    bool definite = true;
    GAINSMITH_UNROLL
    for (int j = 0; j < 6; ++j) {
      total += current[j] = seed.parameters[j];
      float scale = 0;
      GAINSMITH_UNROLL
      for (int i = j; i < 6; ++i) {
        const float element = seed.covariance[triangle(i, j)];
        float rest = element;
        GAINSMITH_UNROLL
        for (int k = 0; k < j; ++k) rest -= factor[i][k] * factor[j][k];
        // Cholesky's pivot. One that is zero but for rounding marks a parameter that others fix.
        if (i == j) {
          definite &= element >= 0 && rest >= -0.01f * element;
          scale = rest > 1e-7f * element + 1e-36f ? inverse_root(rest) : 0;
        }
        total += factor[i][j] = rest * scale;
      }
    }
    seed_theta = current[theta], current[theta] = 0;
    return definite && is_finite(total) ? status::ok : status::invalid_covariance;
  }

  // Makes the current state the first.
  GAINSMITH_INLINE void start_smoothing() {
    GAINSMITH_UNROLL
    for (int k = 0; k < 36; ++k) first[k / 6] = current[k / 6], factor[6 + k / 6][k % 6] = factor[k / 6][k % 6];
  }

  // Brings the current angles into range.
  GAINSMITH_INLINE void normalise() {
    if (fold_theta(current)) {
      GAINSMITH_UNROLL
      for (int j = 0; j <= theta; ++j) factor[theta][j] = -factor[theta][j];
    }
    current[phi] = wrap_angle(current[phi]);
  }

  // Copies the factor into the left of a wider array, for more errors to join it.
  template <int Columns>
  GAINSMITH_INLINE void widen(float (&array)[12][Columns]) const {
    GAINSMITH_UNROLL
    for (int i = 0; i < 12; ++i) {
      GAINSMITH_UNROLL
      for (int j = 0; j < Columns; ++j) array[i][j] = j < 6 && j <= i ? factor[i][j] : 0;
    }
  }

  // Takes the factor back from an array whose upper half is triangular again.
  template <int Columns>
  GAINSMITH_INLINE void narrow(const float (&array)[12][Columns]) {
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) {
      GAINSMITH_UNROLL
      for (int j = 0; j < 6; ++j) {
        factor[i][j] = j <= i ? array[i][j] : 0;
        factor[6 + i][j] = array[6 + i][j];
        GAINSMITH_UNROLL
        for (int k = 6; k < Columns; ++k) {
          if (j <= i) unseen[triangle(i, j)] += array[6 + i][k] * array[6 + j][k];
        }
      }
    }
  }

  // An element of P = L L^T.
  GAINSMITH_INLINE float covariance(int i, int j) const {
    float sum = factor[i][0] * factor[j][0];
    GAINSMITH_UNROLL
    for (int k = 1; k < 6; ++k) {
      if (k <= i && k <= j) sum += factor[i][k] * factor[j][k];
    }
    return sum;
  }

  // What the first state takes of the two columns by which a gain errs: C L^-1 times them, as in an
  // RTS smoother. Later hits then take that error out of both states alike.
  GAINSMITH_INLINE void carry_back(const float (&excess)[6][2], float (&share)[6][2]) const {
    float errors[6][2];
    GAINSMITH_UNROLL
    for (int j = 0; j < 6; ++j) {
      // A parameter that the earlier ones fix is passed over.
      const float inverse = square(factor[j][j]) > 1e-14f * covariance(j, j) + 1e-30f ? reciprocal(factor[j][j]) : 0;
      GAINSMITH_UNROLL
      for (int column = 0; column < 2; ++column) {
        float rest = excess[j][column];
        GAINSMITH_UNROLL
        for (int k = 0; k < j; ++k) rest -= factor[j][k] * errors[k][column];
        errors[j][column] = rest * inverse;
        GAINSMITH_UNROLL
        for (int i = 0; i < 6; ++i) share[i][column] = (j ? share[i][column] : 0) + factor[6 + i][j] * errors[j][column];
      }
    }
  }

  // The result of a track whose filter ended in this way.
  GAINSMITH_INLINE result finish(status outcome) {
    if (outcome == status::ok && measured == 0) outcome = status::no_measurements;
    normalise();
    const bool reversed = fold_theta(first);
    first[phi] = wrap_angle(first[phi]);
    result fit = {outcome, measured > 5 ? measured - 5 : 0, outliers, chi2, {}, {}};
    float total = chi2;
    GAINSMITH_UNROLL
    for (int i = 0; i < 6; ++i) {
      total += fit.first.parameters[i] = i == theta ? seed_theta + first[i] : first[i];
      total += fit.last.parameters[i] = parameter(i);
      GAINSMITH_UNROLL
      for (int j = 0; j <= i; ++j) {
        float sum = unseen[triangle(i, j)];
        GAINSMITH_UNROLL
        for (int k = 0; k < 6; ++k) sum += factor[6 + i][k] * factor[6 + j][k];
        fit.first.covariance[triangle(i, j)] = reversed && (i == theta) != (j == theta) ? -sum : sum;
        fit.last.covariance[triangle(i, j)] = covariance(i, j);
      }
      total += fit.first.covariance[triangle(i, i)] + fit.last.covariance[triangle(i, i)];
    }
    if (outcome == status::ok && !is_finite(total)) outcome = status::invalid_covariance;
    return outcome == status::ok ? fit : result{outcome, 0, 0, 0, {}, {}};
  }
};

}  // namespace gainsmith::fit::detail
