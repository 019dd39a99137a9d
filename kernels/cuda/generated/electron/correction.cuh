// How the network's answer corrects an electron's plain fit.
//
// Translated from tracking/formulas/src/electron/correction.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::electron {
GAINSMITH_FORMULAS_BEGIN

// The network's targets. They are the logarithm of the true momentum over the fitted one, the errors of d0 and of φ
// over their standard deviations and times the charge, and the share of the energy that was radiated.
constexpr u32 kTargets = 4;
// The Gaussians of each target's distribution.
constexpr u32 kComponents = 3;
// The share of a distribution that lies within one standard deviation.
constexpr float kOneSigma = 0.6827f;
// Each target is estimated as the middle of its likeliest window of about this half width.
constexpr float kMomentumWindow = 0.07f;
constexpr float kErrorWindow = 8.0f;
constexpr float kRadiatedWindow = 0.1f;

// One Gaussian of a target's distribution.
struct Component {
  // Its share of the distribution.
  float weight;
  // Its mean.
  float mean;
  // Its standard deviation.
  float width;
};

GAINSMITH_INLINE void correct(Track& track, const Array<Array<Component, kComponents>, kTargets>& mixtures, bool mask);
GAINSMITH_INLINE float mode(const Array<Component, kComponents>& mixture, float window);
GAINSMITH_INLINE float reach(const Array<Component, kComponents>& mixture, float centre);
GAINSMITH_INLINE float up_to(float pull);

// Corrects the fitted tracks of the mask by the distribution of each target. The correlations stay as they were.
GAINSMITH_INLINE void correct(Track& track, const Array<Array<Component, kComponents>, kTargets>& mixtures, bool mask) {
  auto corrected = track;
  const auto qop = track.perigee[4];
  auto scales = filled<5>(1.0f);
  const auto gain = mode(mixtures[0], kMomentumWindow);
  corrected.perigee[4] = qop * exponential(-gain);
  // The long tail lies toward higher momenta, where q/p is smaller.
  const auto error = corrected.perigee[4] * (1.0f - exponential(-reach(mixtures[0], gain)));
  scales[4] = abs(error) * rsqrt(track.covariance[triangle(4u, 4u)]);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    const auto pull = mode(mixtures[1 + k], kErrorWindow);
    const auto sigma = sqrt(track.covariance[triangle(2 * k, 2 * k)]);
    corrected.perigee[2 * k] += pull * copysign(sigma, qop);
    scales[2 * k] = reach(mixtures[1 + k], pull);
  }
  corrected.perigee[2] = wrapped(corrected.perigee[2], kTau);
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    GAINSMITH_UNROLL
    for (u32 j = 0; j < i + 1; ++j) {
      corrected.covariance[triangle(i, j)] *= scales[i] * scales[j];
    }
  }
  corrected.radiated = min(max(mode(mixtures[3], kRadiatedWindow), 0.0f), 1.0f);
  track = (mask & (track.chi2 > -1.0f)) ? corrected : track;
}

// The peak of a mixture that is blurred by a window. It climbs there from the mean that lies highest.
GAINSMITH_INLINE float mode(const Array<Component, kComponents>& mixture, float window) {
  auto heights = filled<kComponents>(0.0f);
  auto precisions = filled<kComponents>(0.0f);
  for (u32 k = 0; k < kComponents; ++k) {
    const auto inverse_width = rsqrt(square(mixture[k].width) + window * window);
    heights[k] = mixture[k].weight * inverse_width;
    precisions[k] = square(inverse_width);
  }
  auto peak = mixture[0].mean;
  auto highest = 0.0f;
  for (u32 start = 0; start < kComponents; ++start) {
    auto height = 0.0f;
    for (u32 k = 0; k < kComponents; ++k) {
      height += heights[k] * student(square(mixture[start].mean - mixture[k].mean) * precisions[k]);
    }
    peak = height > highest ? mixture[start].mean : peak;
    highest = max(highest, height);
  }
  GAINSMITH_UNROLL
  for (u32 turn = 0; turn < 2u; ++turn) {
    auto sum = 0.0f;
    auto total = 1e-30f;
    for (u32 k = 0; k < kComponents; ++k) {
      const auto offset = mixture[k].mean - peak;
      const auto pull = heights[k] * precisions[k] * student(square(offset) * precisions[k]);
      sum += pull * offset;
      total += pull;
    }
    peak += sum * recip(total);
  }
  return peak;
}

// The half width of the interval around a point that holds 68% of a mixture, by bisection of its logarithm and
// then by interpolation.
GAINSMITH_INLINE float reach(const Array<Component, kComponents>& mixture, float centre) {
  auto low = mixture[0].width;
  auto high = 0.0f;
  for (u32 k = 0; k < kComponents; ++k) {
    low = min(low, mixture[k].width);
    high = max(high, abs(mixture[k].mean - centre) + mixture[k].width);
  }
  // These two shares are rough, and a step or two replaces them.
  auto below = 0.3f;
  auto above = 0.85f;
  GAINSMITH_UNROLL
  for (u32 turn = 0; turn < 4u; ++turn) {
    const auto middle = sqrt(low * high);
    auto inside = 0.0f;
    for (u32 k = 0; k < kComponents; ++k) {
      const auto offset = mixture[k].mean - centre;
      const auto per_width = recip(mixture[k].width);
      inside += mixture[k].weight * (up_to((middle - offset) * per_width) + up_to((middle + offset) * per_width));
    }
    const auto is_short = inside < kOneSigma;
    low = is_short ? middle : low;
    below = is_short ? inside : below;
    high = is_short ? high : middle;
    above = is_short ? above : inside;
  }
  return low + (high - low) * (kOneSigma - below) * recip(above - below);
}

// The share of a Gaussian between its mean and so many standard deviations from it, with their sign, to 0.001.
GAINSMITH_INLINE float up_to(float pull) {
  const auto squared = min(square(pull), 100.0f);
  const auto stretched = pull * (0.8028f + squared * (0.1048f + squared * 0.0242f));
  return 0.5f * stretched * rsqrt(1.0f + square(stretched));
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::electron
