// A light Kalman filter that follows an n-tuplet inward, and keeps its score.
//
// The score is the logarithm of the odds that one track from the beam spot left the hits, against their lying so by
// chance. Offsets are counted from the last hit and directions from the last chord, so that single precision is
// enough and no sine is needed.
//
// Translated from tracking/formulas/src/seeding/filter.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "doublet.cuh"
#include "point.cuh"
#include "tables.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The share of the hits that belong to a track which could be found.
constexpr float kFindable = 0.3f;

struct Filter {
  // The direction of the last step.
  Vec2 chord;
  // In the bending plane: the offset, the direction, and the curvature in the central field.
  Array<float, 3> bending;
  // Their covariance: 00, 01, 02, 11, 12 and 22.
  Array<float, 6> bending_covariance;
  // The offset in z, and its slope along the track.
  Array<float, 2> rising;
  // Their covariance: 00, 01 and 11.
  Array<float, 3> rising_covariance;
  // The variance of d0 that the first doublet assumed.
  float assumed_d0;
  float score;

  GAINSMITH_INLINE static Filter make(const Tables& tables, const Point& outer, const Point& inner, const Doublet&
      doublet);
  GAINSMITH_INLINE Filter step(const Tables& tables, const Point& from, const Point& to) const;
  GAINSMITH_INLINE float final_score(const Tables& tables, const Point& last) const;
  GAINSMITH_INLINE Filter predict(const Tables& tables, const Point& from, const Place& to, float bend) const;
};

// The filter at the inner point of a doublet, whose curvature is a first guess.
GAINSMITH_INLINE Filter Filter::make(const Tables& tables, const Point& outer, const Point& inner, const Doublet&
    doublet) {
  const auto curvature = doublet.curvature;
  const auto cot = doublet.cot;
  const auto inverse_length = doublet.inverse_length;
  const auto& layer = tables.layers[inner.layer];
  const auto bend = 0.5f * (layer.bend + tables.layers[outer.layer].bend);
  // Seen from the beam, the field is half that at the beam and half that here.
  auto k = -2.0f * curvature * recip(1.0f + max(bend, 0.0f));
  const auto lever = 0.5f * inner.at.r * outer.at.r;
  const auto assumed_d0 = tables.cuts.d0_variance() + inner.deflection(layer, k * k, cot) * square(inner.at.r) +
      (inner.var_u + outer.var_u) * square(outer.at.r * inverse_length) + square(0.5f * (1.0f - bend) * k * lever);
  auto var_k = assumed_d0 * recip(square(lever));
  const auto g = 0.5f * bend * recip(inverse_length);
  // The density of tracks in the doublet's curvature.
  auto by_curvature = 0.5f * recip(tables.cuts.max_curvature);
  if (tables.cuts.is_displaced != 0) {
    const auto spread = square(tables.cuts.max_curvature) * (1.0f / 3.0f);
    const auto weight = recip(spread + var_k);
    by_curvature = student(k * k * weight) * sqrt(weight * (1.0f / kTau));
    k *= spread * weight;
    var_k *= spread * weight;
  }
  const auto chord = (inner.at.xy() - outer.at.xy()) * inverse_length;
  const auto var_u = inner.var_across(tables.cuts, chord);
  const auto var_w = inner.var_w(cot);
  const auto var_phi = (var_u + outer.var_across(tables.cuts, chord)) * square(inverse_length) + g * g * var_k;
  const auto var_slope = (var_w + outer.var_w(cot)) * square(inverse_length);
  // The inner hit's density among tracks, per unit of their density in z0, which `final_score` has.
  const auto expected = 2.0f * by_curvature * outer.at.r * square(inverse_length) * layer.incidence(cot);
  return Filter{chord, array_of(0.0f, arcsine(k * g), k), array_of(var_u, var_u * inverse_length, 0.0f, var_phi,
      g * var_k, var_k), array_of(0.0f, -cot), array_of(var_w, var_w * inverse_length, var_slope), assumed_d0,
      ln(kFindable * expected * recip(inner.at.r * inner.density))};
}

// The filter after the next point inward. The score gains what that hit adds to the odds.
GAINSMITH_INLINE Filter Filter::step(const Tables& tables, const Point& from, const Point& to) const {
  const auto& layer = tables.layers[to.layer];
  const auto next = this->predict(tables, from, to.at, layer.bend);
  const auto u = next.bending[0];
  const auto phi = next.bending[1];
  const auto k = next.bending[2];
  const auto uu = next.bending_covariance[0];
  const auto up = next.bending_covariance[1];
  const auto uk = next.bending_covariance[2];
  const auto pp = next.bending_covariance[3];
  const auto pk = next.bending_covariance[4];
  const auto kk = next.bending_covariance[5];
  const auto w = next.rising[0];
  const auto slope = next.rising[1];
  const auto ww = next.rising_covariance[0];
  const auto ws = next.rising_covariance[1];
  const auto ss = next.rising_covariance[2];
  const auto var_u = to.var_across(tables.cuts, next.chord);
  const auto var_w = to.var_w(slope);
  const auto by_u = recip(uu + var_u);
  const auto by_w = recip(ww + var_w);
  const auto left_u = var_u * by_u;
  const auto left_w = var_w * by_w;
  const auto likelihood = sqrt(by_u * by_w) * student(u * u * by_u + w * w * by_w);
  return Filter{next.chord, array_of(u * left_u, phi - up * by_u * u, k - uk * by_u * u),
      array_of(uu * left_u, up * left_u, uk * left_u, pp - up * up * by_u, pk - up * uk * by_u, kk - uk * uk * by_u),
      array_of(w * left_w, slope - ws * by_w * w), array_of(ww * left_w, ws * left_w, ss - ws * ws * by_w),
      next.assumed_d0, this->score + ln(likelihood * (layer.incidence(slope) * recip(kTau * to.density)))};
}

// The score of a track whose innermost hit this is, given where it meets the beam.
GAINSMITH_INLINE float Filter::final_score(const Tables& tables, const Point& last) const {
  const auto& cuts = tables.cuts;
  const auto beam = this->predict(tables, last, Place{0.0f, 0.0f, 0.0f, 0.0f}, 1.0f);
  const auto by_d0 = recip(beam.bending_covariance[0] + cuts.beam_variance[0]);
  const auto by_z0 = recip(beam.rising_covariance[0] + cuts.beam_variance[1]);
  const auto prompt = sqrt(this->assumed_d0 * by_d0) * student(square(beam.bending[0]) * by_d0);
  const auto across = cuts.displaced + (1.0f - cuts.displaced) * prompt;
  const auto along = student(square(beam.rising[0]) * by_z0) * sqrt(by_z0 * (1.0f / kTau));
  return this->score + ln(across * along);
}

// Goes through the material at `from`, and on to a place where the field bends so strongly.
GAINSMITH_INLINE Filter Filter::predict(const Tables& tables, const Point& from, const Place& to, float bend) const {
  const auto& layer = tables.layers[from.layer];
  const auto u = this->bending[0];
  auto phi = this->bending[1];
  const auto k = this->bending[2];
  const auto uu = this->bending_covariance[0];
  const auto up = this->bending_covariance[1];
  const auto uk = this->bending_covariance[2];
  auto pp = this->bending_covariance[3];
  const auto pk = this->bending_covariance[4];
  auto kk = this->bending_covariance[5];
  const auto w = this->rising[0];
  const auto slope = this->rising[1];
  const auto ww = this->rising_covariance[0];
  const auto ws = this->rising_covariance[1];
  auto ss = this->rising_covariance[2];
  const auto deflection = from.deflection(layer, k * k + kk, slope);
  pp += deflection;
  ss += deflection * (1.0f + slope * slope);
  kk += k * k * (tables.cuts.drift + 0.25f * square(bend - layer.bend));

  const auto step = to.xy() - from.at.xy();
  const auto length = step.norm();
  const auto chord = step * recip(length);
  phi -= arcsine(this->chord.cross(chord));
  // `g` is the half angle of the arc for each unit of curvature.
  const auto g = 0.25f * (bend + layer.bend) * length;
  const auto stretch = arc_over_chord(k * g);
  const auto lg = length * g;
  const auto half_turn = k * g * stretch;
  const auto arc = length * stretch;
  // The rows of the offset and of the direction, after the Jacobian has acted from the left.
  const auto offset = array_of(uu + length * up + lg * uk, up + length * pp + lg * pk, uk + length * pk + lg * kk);
  const auto direction = array_of(pp + 2.0f * g * pk, pk + 2.0f * g * kk);
  return Filter{chord, array_of(u + length * (phi + half_turn), phi + 2.0f * half_turn, k),
      array_of(offset[0] + length * offset[1] + lg * offset[2], offset[1] + 2.0f * g * offset[2], offset[2],
      direction[0] + 2.0f * g * direction[1], direction[1], kk), array_of(w + slope * arc - (to.z - from.at.z), slope),
      array_of(ww + arc * (2.0f * ws + arc * ss), ws + arc * ss, ss), this->assumed_d0, this->score};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
