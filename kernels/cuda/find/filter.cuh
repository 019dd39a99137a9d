// The automaton's fit: a light Kalman filter that follows an n-tuplet inward, and keeps its score.
// `tracking/reco/src/seeding/filter.rs` explains the score and its constants.
#pragma once

#include "event.cuh"

namespace gainsmith::find {

struct filter {
  static constexpr float tails = 6.0f, findable = 0.3f, displaced = 0.03f, drift = 2e-4f;

  float chord[2];
  float u, aim, k;  // In the bending plane: the offset, the direction, and the curvature in the central field.
  float uu, ua, uk, aa, ak, kk;
  float w, slope;  // The offset in z, and its slope along the way.
  float ww, ws, ss;
  float assumed_d0;
  float score;

  // At the inner point of a doublet, whose curvature is a first guess.
  GAINSMITH_FN static filter of(const tables& t, const point& outer, const point& inner, const doublet& d) {
    const layer& own = t.layers[inner.layer];
    const float by_length = d.inverse_length, bend = 0.5f * (own.bend + t.layers[outer.layer].bend);
    const float lever = 0.5f * inner.r * outer.r, g = 0.5f * bend / by_length;
    filter f;
    f.chord[0] = (inner.x - outer.x) * by_length, f.chord[1] = (inner.y - outer.y) * by_length;
    f.k = -2.0f * d.curvature / (1.0f + fmaxf(bend, 0.0f));
    f.u = f.w = f.uk = 0.0f, f.aim = arcsine(f.k * g), f.slope = -d.cot;
    f.assumed_d0 = t.cuts.d0_variance() + inner.deflection(own, f.k * f.k, d.cot) * inner.r * inner.r +
                   (inner.var_u + outer.var_u) * square(outer.r * by_length) +
                   square(0.5f * (1.0f - bend) * f.k * lever);
    f.kk = f.assumed_d0 / (lever * lever), f.ak = g * f.kk;
    f.uu = inner.var_u, f.ua = f.uu * by_length, f.aa = (f.uu + outer.var_u) * square(by_length) + g * g * f.kk;
    f.ww = inner.var_w(d.cot), f.ws = f.ww * by_length, f.ss = (f.ww + outer.var_w(d.cot)) * square(by_length);
    const float expected = findable * outer.r * square(by_length) / (t.cuts.max_curvature * inner.r);
    f.score = logf(expected * own.incidence(d.cot) / inner.density);
    return f;
  }

  // The filter after the next point inward. The score gains what that hit adds to the odds.
  GAINSMITH_FN filter step(const tables& t, const point& from, const point& to) const {
    const layer& own = t.layers[to.layer];
    const filter p = predict(t, from, to.x, to.y, to.z, own.bend);
    const float var_w = to.var_w(p.slope), by_u = 1.0f / (p.uu + to.var_u), by_w = 1.0f / (p.ww + var_w);
    const float left_u = to.var_u * by_u, left_w = var_w * by_w;
    const float likelihood = sqrtf(by_u * by_w) * student(p.u * p.u * by_u + p.w * p.w * by_w) / tau;
    filter f = p;
    f.u *= left_u, f.aim -= p.ua * by_u * p.u, f.k -= p.uk * by_u * p.u;
    f.uu *= left_u, f.ua *= left_u, f.uk *= left_u;
    f.aa -= p.ua * p.ua * by_u, f.ak -= p.ua * p.uk * by_u, f.kk -= p.uk * p.uk * by_u;
    f.w *= left_w, f.slope -= p.ws * by_w * p.w;
    f.ww *= left_w, f.ws *= left_w, f.ss -= p.ws * p.ws * by_w;
    f.score += logf(likelihood * own.incidence(p.slope) / to.density);
    return f;
  }

  // The score of a track whose innermost hit this is, given where it meets the beam.
  GAINSMITH_FN float ending(const tables& t, const point& last) const {
    const filter beam = predict(t, last, 0.0f, 0.0f, 0.0f, 1.0f);
    const float var_d0 = beam.uu + t.cuts.beam_variance[0], var_z0 = beam.ww + t.cuts.beam_variance[1];
    const float prompt = sqrtf(assumed_d0 / var_d0) * student(square(beam.u) / var_d0);
    const float along = student(square(beam.w) / var_z0) / sqrtf(tau * var_z0);
    return score + logf((displaced + (1.0f - displaced) * prompt) * along);
  }

 private:
  // Through the material at `from`, and on to a place where the field bends so strongly.
  GAINSMITH_FN filter predict(const tables& t, const point& from, float x, float y, float z, float bend) const {
    const layer& own = t.layers[from.layer];
    const float deflection = from.deflection(own, k * k + kk, slope), var_aim = aa + deflection;
    const float dx = x - from.x, dy = y - from.y, length = sqrtf(dx * dx + dy * dy);
    filter f = *this;
    f.ss += deflection * (1.0f + slope * slope);
    f.kk += k * k * (drift + 0.25f * square(bend - own.bend));
    f.chord[0] = dx / length, f.chord[1] = dy / length;
    const float turned = aim - arcsine(chord[0] * f.chord[1] - chord[1] * f.chord[0]);
    // `g` is the half angle of the arc for each unit of curvature.
    const float g = 0.25f * (bend + own.bend) * length, stretch = arc_over_chord(k * g), lg = length * g;
    const float half_turn = k * g * stretch, arc = length * stretch;
    f.u += length * (turned + half_turn), f.aim = turned + 2.0f * half_turn;
    const float offset_aim = ua + length * var_aim + lg * ak;
    f.uk = uk + length * ak + lg * f.kk, f.ak = ak + 2.0f * g * f.kk;
    f.uu = uu + length * ua + lg * uk + length * offset_aim + lg * f.uk;
    f.ua = offset_aim + 2.0f * g * f.uk, f.aa = var_aim + 2.0f * g * ak + 2.0f * g * f.ak;
    f.w = w + slope * arc - (z - from.z);
    f.ww += arc * (2.0f * ws + arc * f.ss), f.ws += arc * f.ss;
    return f;
  }

  // What exp(−χ²/2) is to a Gaussian.
  GAINSMITH_FN static float student(float chi2) { return square(square(1.0f / (1.0f + chi2 / tails))); }
};

}  // namespace gainsmith::find
