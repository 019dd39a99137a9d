// Chooses a track's hits and their sides, with one sweep of the filter upstream and one downstream.
//
// A sweep decides nothing: it weighs the two sides of a hit, and the chance that the hit is another track's, by
// their odds. The second sweep knows what the first predicted at each plane, and so sees the track from both ends.
#pragma once

#include "batch.cuh"
#include "filter.cuh"

namespace gainsmith::straws {

struct sweeps {
  // `tracking/reco/src/straws/sweep.rs` explains these.
  static constexpr float clutter = 0.02f, forgetting = 30, sigmas = 4, sharp_share = 0.1f, sharp_errors = 2, root_of_tau = 2.5066283f;

  struct prediction {
    float place, variance;
  };

  // From a state at the last plane.
  GAINSMITH_FN static void follow(const event& e, filter f, candidate& made) {
    const tables& t = e.detector;
    const u32 last = t.common->nodes - 1;
    prediction guides[max_planes];
    u32 at = last;
    for (;; --at) {
      const u32 on = t.nodes[at].plane;
      if (on != none) guides[on] = cross<false>(e, f, on, {}, made);
      if (on == 0) break;
      f.step(t, at, at - 1);
    }

    filter upstream = f;
    for (u32 from = at; from > 0; --from) upstream.step(t, from, from - 1);
    const auto [x, y, tx, ty, qop] = upstream.state;
    made.state[0] = x, made.state[1] = y, made.state[2] = tx, made.state[3] = ty, made.state[4] = qop;
    made.variances[0] = fmaxf(upstream.x.x, upstream.y.y), made.variances[1] = fmaxf(upstream.tx.tx, upstream.ty.ty);
    made.variances[2] = upstream.qop.qop;
    made.score = 0, made.count = 0;
    for (f.widen(forgetting);; ++at) {
      const u32 on = t.nodes[at].plane;
      if (on != none) cross<true>(e, f, on, guides[on], made);
      if (at == last) return;
      f.step(t, at, at + 1);
    }
  }

  // Updates with a plane's hits, and returns what it had predicted. With a guide from the other end, it gives the
  // candidate those hits that are more likely its own than not, where it is sure of its place.
  template <bool IsGuided>
  GAINSMITH_FN static prediction cross(const event& e, filter& f, u32 index, prediction guide, candidate& made) {
    const plane& on = e.detector.planes[index];
    const float along = on.cos * f.state.y - on.sin * f.state.x, slope = on.cos * f.state.tx + on.sin * f.state.ty;
    const float secant = sqrtf(1 + square(slope)), slack = on.radius + sigmas * sqrtf(f.y.y);
    const auto joined = [&](const crossing& own) {
      if (!IsGuided) return prediction{own.place, own.variance};
      const float sum = own.variance + guide.variance;
      return prediction{own.place + (guide.place - own.place) * own.variance / sum, own.variance * guide.variance / sum};
    };
    const crossing predicted = f.across(on);
    const prediction expected = joined(predicted);
    const range near = e.near(index, expected.place, on.radius * secant + sigmas * sqrtf(expected.variance));

    for (u32 step = 0, taken = 0; step < near.end - near.begin; ++step) {
      const u32 at = slope < 0 ? near.end - 1 - step : near.begin + step;
      const hit h = e.hits[at];
      const straw& tube = e.detector.straws[h.straw];
      if (along < tube.ends[0] - slack || along > tube.ends[1] + slack) continue;
      const crossing own = f.across(on);
      const prediction both = joined(own);
      const float error = h.variance * square(secant), spread = both.variance + error;
      const float left = tube.place - h.radius * secant, right = tube.place + h.radius * secant;
      const float peak = on.radius * secant / (clutter * root_of_tau * sqrtf(spread));
      const auto odds_of = [&](float place) { return peak * expf(-0.5f * square(place - both.place) / spread); };
      const float odds[2] = {odds_of(left), odds_of(right)}, sum = odds[0] + odds[1];

      const float total = own.variance + error, shares[2] = {odds[0] / (1 + sum), odds[1] / (1 + sum)};
      const float mean = shares[0] * (left - own.place) + shares[1] * (right - own.place);
      const float doubt = shares[0] * square(left - own.place) + shares[1] * square(right - own.place) - square(mean);
      f.update(own.shared, mean / total, (shares[0] + shares[1] - doubt / total) / total);
      const bool is_sure = IsGuided && square(guide.place - own.place) < square(sigmas) * (own.variance + guide.variance) &&
                           both.variance < square(sharp_share * on.radius) + sharp_errors * error;
      if (is_sure && sum > 1 && taken++ < per_plane) {
        made.hits[made.count++] = static_cast<u16>(at << 1 | (odds[1] > odds[0]));
        made.score += logf(sum);
      }
    }
    return {predicted.place, predicted.variance};
  }
};

}  // namespace gainsmith::straws
