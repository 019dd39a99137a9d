// Chooses a track's hits and their sides, with one sweep of the filter upstream and one downstream.
//
// A sweep decides nothing: it weighs the two sides of a hit, and the chance that the hit is another track's, by
// their odds. The second sweep knows what the first predicted at each plane, and so sees the track from both ends.
//
// Translated from tracking/formulas/src/straws/sweep.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "filter.cuh"
#include "hits.cuh"
#include "tables.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

// A steep track can cross two straws of a plane.
constexpr u32 kPerPlane = 2;
// The chance that a straw which a track crosses gives the radius of something else.
constexpr float kClutter = 0.02f;
// The second sweep begins with the first one's result, and this many times its covariance.
constexpr float kForgetting = 30.0f;
// A hit is looked for within this many standard deviations, and the two sweeps must agree within as many.
constexpr float kSigmas = 4.0f;
// Where a track's place is vague any hit fits it, and a wrong one would set its momentum. So to take a hit, the
// variance of that place must be under the square of this share of the tube's radius, plus twice the hit's.
constexpr float kSharp = 0.1f;
constexpr float kRootOfTau = 2.5066283f;
// The ratio of a fit's first variances to the finder's. With less, the fit would count the hits twice. With more, its
// first hits throw it so far off the track that it is no longer linear, and its true errors outgrow those it states.
constexpr float kWidening = 100.0f;
// A track with a smaller slope than this has no perigee to speak of.
constexpr float kLeastSlope = 1e-4f;

struct Prediction;

// A track that may bid for its hits.
struct Candidate {
  // The state at the target.
  Array<float, 5> state;
  // The variances of the place, the slope and q/p at the target. Of x and y, the worse counts.
  Array<float, 3> variances;
  // The logarithm of the odds that it is a track.
  float score;
  // The number of its hits.
  u32 count;
  // Each is twice the hit's index, plus one if the track passes at a larger place than the wire's.
  Array<u16, kPerPlane * kMaxPlanes> hits;

  GAINSMITH_INLINE Start start_of_fit(const Tables& tables) const;
};

// A place across a plane.
struct Prediction {
  float place;
  float variance;
};

GAINSMITH_INLINE void sweep(const Hits& hits, Filter filter, Candidate& candidate);
template <bool kIsGuided> GAINSMITH_INLINE Prediction cross(const Hits& hits, Filter& filter, u32 index,
    Prediction guide, Candidate& candidate);
template <bool kIsGuided> GAINSMITH_INLINE Prediction joined(float place, float variance, Prediction guide);

// The start of its fit, from its state at the target.
GAINSMITH_INLINE Start Candidate::start_of_fit(const Tables& tables) const {
  const auto x = this->state[0];
  const auto y = this->state[1];
  const auto tx = this->state[2];
  const auto ty = this->state[3];
  const auto qop = this->state[4];
  const auto cos = tables.settings.roll[0];
  const auto sin = tables.settings.roll[1];
  const auto slope = max(sqrt(square(tx) + square(ty)), kLeastSlope);
  const auto z0 = tables.nodes[0].z - (x * tx + y * ty) / square(slope);
  const auto phi = azimuth(cos * tx - sin * ty, sin * tx + cos * ty);
  const auto theta = azimuth(1.0f, slope);
  const auto place = kWidening * this->variances[0];
  const auto angle = kWidening * this->variances[1];
  return Start{array_of((y * tx - x * ty) / slope, z0, phi, theta, qop),
      array_of(place, place / square(slope), angle / square(slope), angle, kWidening * this->variances[2])};
}

// Makes a candidate with both sweeps, from a state at the last plane.
GAINSMITH_INLINE void sweep(const Hits& hits, Filter filter, Candidate& candidate) {
  const auto& tables = hits.tables;
  auto node = hits.tables.settings.nodes - 1;
  List<Prediction, kMaxPlanes> guides;
  for (;;) {
    const auto plane = tables.nodes[node].plane;
    if (plane != kNone) {
      guides.push(cross<false>(hits, filter, plane, Prediction{0.0f, 0.0f}, candidate));
    }
    if (plane == 0) {
      break;
    }
    filter.step(tables, node, node - 1);
    node -= 1;
  }

  auto upstream = filter;
  for (u32 k = 0; k < node; ++k) {
    upstream.step(tables, node - k, node - k - 1);
  }
  const auto place = max(upstream.variance(0u), upstream.variance(1u));
  const auto slope = max(upstream.variance(2u), upstream.variance(3u));
  candidate.state = upstream.state;
  candidate.variances = array_of(place, slope, upstream.variance(4u));
  candidate.score = 0.0f;
  candidate.count = 0;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 15u; ++k) {
    filter.covariance[k] *= kForgetting;
  }
  for (;;) {
    const auto plane = tables.nodes[node].plane;
    if (plane != kNone) {
      cross<true>(hits, filter, plane, guides[guides.len() - 1 - plane], candidate);
    }
    if (node + 1 == tables.settings.nodes) {
      return;
    }
    filter.step(tables, node, node + 1);
    node += 1;
  }
}

// Updates with a plane's hits, and returns what it had predicted. With a guide from the other end, it gives the
// candidate those hits that are more likely the track's than not, where it is sure of its place.
template <bool kIsGuided> GAINSMITH_INLINE Prediction cross(const Hits& hits, Filter& filter, u32 index,
    Prediction guide, Candidate& candidate) {
  const auto& plane = hits.tables.planes[index];
  const auto x = filter.state[0];
  const auto y = filter.state[1];
  const auto tx = filter.state[2];
  const auto ty = filter.state[3];
  const auto along = plane.cos * y - plane.sin * x;
  const auto slope = plane.cos * tx + plane.sin * ty;
  const auto secant = sqrt(1.0f + square(slope));
  const auto slack = plane.radius + kSigmas * sqrt(filter.variance(1u));
  const auto predicted = filter.across(plane);
  const auto window = joined<kIsGuided>(predicted.place, predicted.variance, guide);
  const auto parts = hits.near(index, window.place, plane.radius * secant + kSigmas * sqrt(window.variance));
  const auto begin = parts[0];
  const auto end = parts[1];

  auto taken = 0u;
  for (u32 step = 0; step < end - begin; ++step) {
    const auto at = slope < 0.0f ? end - 1 - step : begin + step;
    const auto hit = hits.all[at];
    const auto wire = hits.places[at];
    const auto parts2 = hits.tables.straws[hit.straw].ends;
    const auto low = parts2[0];
    const auto high = parts2[1];
    if (along < low - slack || along > high + slack) {
      continue;
    }
    const auto here = filter.across(plane);
    const auto error = hit.variance * square(secant);
    const auto best = joined<kIsGuided>(here.place, here.variance, guide);
    const auto left = wire - hit.radius * secant;
    const auto right = wire + hit.radius * secant;
    const auto weight = recip(best.variance + error);
    const auto peak = plane.radius * secant * sqrt(weight) * (1.0f / (kClutter * kRootOfTau));
    const auto left_odds = peak * exp(-0.5f * square(left - best.place) * weight);
    const auto right_odds = peak * exp(-0.5f * square(right - best.place) * weight);
    const auto odds = left_odds + right_odds;

    const auto share = recip(1.0f + odds);
    const auto by_total = recip(here.variance + error);
    const auto mean = share * (left_odds * (left - here.place) + right_odds * (right - here.place));
    const auto doubt = share * (left_odds * square(left - here.place) + right_odds * square(right - here.place)) -
        square(mean);
    filter.update(here.shared, mean * by_total, (share * odds - doubt * by_total) * by_total);
    const auto is_sure = square(guide.place - here.place) < square(kSigmas) * (here.variance + guide.variance) &&
        best.variance < square(kSharp * plane.radius) + 2.0f * error;
    if (kIsGuided && is_sure && odds > 1.0f && taken < kPerPlane) {
      candidate.hits[candidate.count] = u16(2 * at + u32(right_odds > left_odds));
      candidate.count += 1;
      candidate.score += ln(odds);
      taken += 1;
    }
  }
  return Prediction{predicted.place, predicted.variance};
}

// What a prediction and the guide, if there is one, say together.
template <bool kIsGuided> GAINSMITH_INLINE Prediction joined(float place, float variance, Prediction guide) {
  const auto share = kIsGuided ? variance * recip(variance + guide.variance) : 0.0f;
  return Prediction{place + (guide.place - place) * share, kIsGuided ? guide.variance * share : variance};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
