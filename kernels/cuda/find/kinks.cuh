// How far three hits are from lying on one track.
#pragma once

#include "event.cuh"

namespace gainsmith::find {

// Two doublets that share a hit.
struct triplet {
  const point &outer, &middle, &inner;
  const doublet &first, &second;
};

// The kink in the bending plane, where the beam is a fourth point.
struct bending {
  float kink;
  float variance;  // For a track that comes from the beam.
  float by_d0;     // The kink of one that misses it by 1 mm.
};

// How much a track that made a doublet can turn at its inner hit.
class kinks {
 public:
  GAINSMITH_FN kinks(const tables& t, const point& outer, const point& middle, const doublet& d)
      : var_w(middle.var_w(d.cot)), inverse_length(d.inverse_length) {
    // A displaced track can be softer than its doublet seems.
    const float unseen = 4.0f * t.cuts.d0_variance() / square(outer.r * middle.r);
    deflection = middle.deflection(t.layers[middle.layer], square(d.curvature) + unseen, d.cot);
    outer_variance = deflection * (1.0f + d.cot * d.cot) + outer.var_w(d.cot) * square(inverse_length);
  }

  // That of the change in cot θ to a doublet of this inverse length.
  GAINSMITH_FN float cot_variance(float next) const { return outer_variance + var_w * leverage(next); }

  // Of the kinks in r–z and in the bending plane.
  GAINSMITH_FN float chi2(const tables& t, const triplet& three) const {
    const bending b = bend(t, three);
    return b.kink * b.kink / (b.variance + t.cuts.d0_variance() * b.by_d0 * b.by_d0) +
           square(three.second.cot - three.first.cot) / cot_variance(three.second.inverse_length);
  }

  GAINSMITH_FN bending bend(const tables& t, const triplet& three) const {
    const auto& [outer, middle, inner, first, second] = three;
    const float fringe = 0.5f * (t.layers[middle.layer].bend - 1.0f) * first.curvature;
    return {0.5f * (second.curvature - first.curvature) * middle.r,
            2.0f * deflection + middle.var_u * (square(inverse_length) + leverage(second.inverse_length)) +
                square(fringe * (outer.r - inner.r)),
            1.0f / inner.r - 1.0f / outer.r};
  }

 private:
  // What the errors of the middle and the inner hit do to a kink.
  GAINSMITH_FN float leverage(float next) const { return square(inverse_length + next) + square(next); }

  float var_w, inverse_length, deflection, outer_variance;
};

}  // namespace gainsmith::find
