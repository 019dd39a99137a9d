// How far three hits are from lying on one track.
//
// Translated from tracking/formulas/src/seeding/kinks.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "point.cuh"
#include "tables.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

struct Kinks;

// The kink in the bending plane, where the beam is a fourth point.
struct Bend {
  // The angle.
  float kink;
  // Its variance for a track that comes from the beam.
  float variance;
  // The kink of a track that misses the beam by 1 mm.
  float by_d0;
};

// How much a track that made a doublet can turn at the doublet's inner hit, which is the middle one of a triplet.
struct Kinks {
  // The outer doublet.
  Doublet first;
  // Its direction in the bending plane.
  Vec2 heading;
  float outer_r;
  float middle_r;
  Vec2 middle;
  // The middle hit's variances around the beam and in z.
  Array<float, 2> middle_variance;
  // The variance of the scattering angle.
  float deflection;
  // What the doublet and the scattering give to the variance of the change in cot θ.
  float outer_variance;
  // The curvature that the field's change along the track may add.
  float fringe;

  GAINSMITH_INLINE static Kinks make(const Cuts& cuts, const Layer& layer, const Point& outer, const Point& middle);
  GAINSMITH_INLINE float cot_variance(float inverse_length) const;
  GAINSMITH_INLINE float cot_reach(const Cuts& cuts, float inverse_length) const;
  GAINSMITH_INLINE float chi2(const Cuts& cuts, const Doublet& second, const Place& inner) const;
  GAINSMITH_INLINE Bend bend(const Doublet& second, float inner_r) const;
  GAINSMITH_INLINE float leverage(float inverse_length) const;
};

// For the doublet of two points. `layer` is that of the middle one.
GAINSMITH_INLINE Kinks Kinks::make(const Cuts& cuts, const Layer& layer, const Point& outer, const Point& middle) {
  const auto first = Doublet::make(cuts, outer.at, middle.at);
  const auto curvature = first.curvature;
  const auto cot = first.cot;
  const auto inverse_length = first.inverse_length;
  // A displaced track can be softer than its doublet seems.
  const auto unseen = recip(square(outer.at.r * middle.at.r)) * (4.0f * cuts.d0_variance());
  const auto deflection = middle.deflection(layer, min(curvature * curvature + unseen, cuts.softest()), cot);
  const auto heading = (outer.at.xy() - middle.at.xy()) * inverse_length;
  return Kinks{first, heading, outer.at.r, middle.at.r, middle.at.xy(),
      array_of(middle.var_across(cuts, heading), middle.var_w(cot)), deflection, deflection * (1.0f + cot * cot) +
      outer.var_w(cot) * square(inverse_length), curvature * (0.5f * (layer.bend - 1.0f))};
}

// The variance of the change in cot θ to an inner doublet of this inverse length.
GAINSMITH_INLINE float Kinks::cot_variance(float inverse_length) const {
  return this->outer_variance + this->middle_variance[1] * this->leverage(inverse_length);
}

// The largest change in cot θ that passes the cut on χ², for inner doublets up to this inverse length.
GAINSMITH_INLINE float Kinks::cot_reach(const Cuts& cuts, float inverse_length) const {
  return sqrt(this->cot_variance(inverse_length) * cuts.max_chi2);
}

// The χ² of the kinks to an inner doublet, in r–z and in the bending plane.
GAINSMITH_INLINE float Kinks::chi2(const Cuts& cuts, const Doublet& second, const Place& inner) const {
  const auto parts = this->bend(second, inner.r);
  const auto kink = parts.kink;
  const auto variance = parts.variance;
  const auto by_d0 = parts.by_d0;
  auto chi2 = square(kink) * recip(variance + square(by_d0) * cuts.d0_variance()) +
      square(second.cot - this->first.cot) * recip(this->cot_variance(second.inverse_length));
  if (cuts.is_displaced != 0) {
    // Only all three hits show whether such a track has the least pT.
    const auto turn = (this->middle - inner.xy()).cross(this->heading) * second.inverse_length;
    const auto lengths = recip(this->first.inverse_length) + recip(second.inverse_length);
    const auto excess = max(abs(turn) - lengths * (0.5f * cuts.max_curvature), 0.0f);
    chi2 += square(excess) * recip(variance);
  }
  return chi2;
}

// The kink to an inner doublet in the bending plane.
GAINSMITH_INLINE Bend Kinks::bend(const Doublet& second, float inner_r) const {
  const auto levers = square(this->first.inverse_length) + this->leverage(second.inverse_length);
  const auto span = this->outer_r - inner_r;
  return Bend{0.5f * (second.curvature - this->first.curvature) * this->middle_r, 2.0f * this->deflection +
      this->middle_variance[0] * levers + square(this->fringe * span), span * recip(inner_r * this->outer_r)};
}

// What the errors of the middle and the inner hit do to a kink.
GAINSMITH_INLINE float Kinks::leverage(float inverse_length) const {
  return square(this->first.inverse_length + inverse_length) + square(inverse_length);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
