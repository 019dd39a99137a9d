// What goes into the chain, and what comes out.
//
// Translated from tracking/formulas/src/track.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "math.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// The bits of a NaN.
constexpr u32 kNotANumber = 0x7fc0'0000;

struct Start;
struct Track;
struct Row;

// A measurement.
struct Hit {
  // The position of its module among the detector's.
  u32 module;
  // The local coordinates loc0 and loc1.
  Array<float, 2> local;
  // The variance of each coordinate, or 0 if it was not measured.
  Array<float, 2> variance;
};

// Parameters at the perigee from which a fit can start.
struct Start {
  // d0, z0, φ, θ and q/p.
  Array<float, 5> perigee;
  // Their variances, which are so wide that they add nothing to the hits.
  Array<float, 5> variances;
};

// A track at its perigee to the z axis. Until it is fitted, it holds the start of its fit.
struct Track {
  // Where its hits begin in the list of all tracks' hits.
  u32 first;
  // The number of its hits.
  u32 hits;
  // How many of the last of them a looper left after it had turned back toward the beam. The fit leaves those out.
  u32 looped;
  // The kind of pass that found it. The first, for prompt tracks, is 0.
  u32 pass;
  // The logarithm of the odds that it is real. It is NaN for the track of another finder.
  float score;
  // The scores of its n-tuplet and of the CKF's way back, which a selector reads.
  Array<float, 2> part_scores;
  // The χ² of the fit, which is NaN until the track has been fitted.
  float chi2;
  // The number of measured coordinates less five.
  u32 ndf;
  // d0, z0, φ, θ and q/p.
  Array<float, 5> perigee;
  // The lower triangle of their covariance, row by row.
  Array<float, 15> covariance;
  // The share of its energy that an electron has radiated. It is NaN unless a network has corrected the fit.
  float radiated;
  // The position of its primary vertex among its event's, or `NONE`.
  u32 vertex;

  GAINSMITH_INLINE Start start() const;
  GAINSMITH_INLINE static Track unfitted(u32 first, u32 hits, float score, const Start& start);
  GAINSMITH_INLINE u32 outgoing() const;
  GAINSMITH_INLINE bool is_fitted() const;
  GAINSMITH_INLINE bool is_corrected() const;
  GAINSMITH_INLINE bool has_vertex() const;
  GAINSMITH_INLINE float covariance_of(u32 i, u32 j) const;
  GAINSMITH_INLINE Array<float, 5> sigmas() const;
};

// A track among those of several events.
struct Row {
  // The position of its event in the batch.
  u32 event;
  // The track.
  Track track;
};

// The start that a track holds until it is fitted.
GAINSMITH_INLINE Start Track::start() const {
  auto variances = this->perigee;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    variances[k] = this->covariance[triangle(k, k)];
  }
  return Start{this->perigee, variances};
}

// A track that is still to be fitted.
GAINSMITH_INLINE Track Track::unfitted(u32 first, u32 hits, float score, const Start& start) {
  auto covariance = filled<15>(0.0f);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    covariance[triangle(k, k)] = start.variances[k];
  }
  const auto none = from_bits(kNotANumber);
  return Track{first, hits, 0u, 0u, score, filled<2>(0.0f), none, 0u, start.perigee, covariance, none, kNone};
}

// The number of its first hits that the fit takes.
GAINSMITH_INLINE u32 Track::outgoing() const {
  return this->hits - this->looped;
}

// Whether the track has been fitted.
GAINSMITH_INLINE bool Track::is_fitted() const {
  return this->chi2 >= 0.0f;
}

// Whether a network has corrected the fit for bremsstrahlung.
GAINSMITH_INLINE bool Track::is_corrected() const {
  return this->radiated >= 0.0f;
}

// Whether it belongs to a primary vertex.
GAINSMITH_INLINE bool Track::has_vertex() const {
  return this->vertex != kNone;
}

// An element of the covariance.
GAINSMITH_INLINE float Track::covariance_of(u32 i, u32 j) const {
  return this->covariance[triangle(i, j)];
}

// The standard deviation of each parameter.
GAINSMITH_INLINE Array<float, 5> Track::sigmas() const {
  auto sigmas = filled<5>(0.0f);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    sigmas[k] = sqrt(this->covariance_of(k, k));
  }
  return sigmas;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
