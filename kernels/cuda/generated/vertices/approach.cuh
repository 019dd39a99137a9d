// A track where it passes the beam.
//
// Translated from tracking/formulas/src/vertices/approach.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../ckf/tables.cuh"
#include "../math.cuh"
#include "../track.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::vertices {
GAINSMITH_FORMULAS_BEGIN

using ckf::Settings;

// A track that misses the beam by more standard deviations is of no primary vertex.
constexpr float kMaxMiss = 4.0f;
// The errors in z follow Student's t with so many degrees of freedom, which gives the likelihood a whole power.
constexpr float kFreedom = 11.0f;

// What the search for vertices needs of a track.
struct alignas(16) Approach {
  // The position of its event in the batch.
  u32 event;
  // Its z at the beam.
  float z;
  // The reciprocal of the standard deviation of that, or 0 if the track is of no primary vertex.
  float precision;
  // How far to the left of the beam it passes.
  float d0;
  // The reciprocal of the variance of that.
  float d0_weight;
  // The unit vector to its left.
  Vec2 left;
  // It makes the size a multiple of 16.
  u32 padding;

  GAINSMITH_INLINE static Approach make(const Settings& settings, u32 event, const Track& track);
  GAINSMITH_INLINE float nearness(float z) const;
  GAINSMITH_INLINE float likelihood(float z) const;
};

// For a beam so near the z axis that the track is straight between them.
GAINSMITH_INLINE Approach Approach::make(const Settings& settings, u32 event, const Track& track) {
  const auto parts = sin_cos(track.perigee[2]);
  const auto sin = parts[0];
  const auto cos = parts[1];
  const auto parts2 = sin_cos(track.perigee[3]);
  const auto sin_theta = parts2[0];
  const auto cos_theta = parts2[1];
  const auto left = Vec2{-sin, cos};
  const auto d0 = track.perigee[0] - left.dot(settings.beam);
  const auto variance = track.covariance[triangle(0u, 0u)];
  const auto cot = cos_theta * recip(sin_theta);
  const auto z = track.perigee[1] + settings.beam.cross(left) * cot;
  // A vertex anywhere across the beam moves the track's z by its slope.
  const auto z_variance = track.covariance[triangle(1u, 1u)] + square(cot) * settings.beam_variance;
  const auto is_prompt = track.is_fitted() & (square(d0) < square(kMaxMiss) * (variance + settings.beam_variance));
  const auto precision = is_prompt ? recip(sqrt(z_variance)) : 0.0f;
  return Approach{event, z, precision, d0, recip(variance), left, 0u};
}

// The share of its weight that the track keeps in the fit of a vertex at this z. It falls in the tails.
GAINSMITH_INLINE float Approach::nearness(float z) const {
  return recip(1.0f + square((this->z - z) * this->precision) * (1.0f / kFreedom));
}

// The likelihood that it comes from a vertex at this z, but for a constant factor.
GAINSMITH_INLINE float Approach::likelihood(float z) const {
  const auto nearness = this->nearness(z);
  return square(nearness * square(nearness)) * this->precision;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::vertices
