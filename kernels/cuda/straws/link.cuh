// Links a segment behind the magnet to a line before it, or else to the target, which gives its momentum.
#pragma once

#include "sweep.cuh"

namespace gainsmith::straws {

struct link {
  // `tracking/reco/src/straws/link.rs` explains these.
  static constexpr float gate = 16, caution = 4, nonlinear = 0.1f;

  // To the first guess of q/p.
  struct correction {
    float change, variance;
  };

  // Makes the best track of a segment, and says whether one of these lines before the magnet met it.
  GAINSMITH_FN static bool run(const event& e, const line& x, const line& y, const line* front, u32 lines, candidate& best) {
    const tables& t = e.detector;
    filter shot = start(t, x, y);
    vector5 by_qop = {0, 0, 0, 0, 1};
    u32 at = t.common->nodes - 1;
    for (; t.nodes[at].plane != 0; --at) by_qop = shot.step(t, at, at - 1)(by_qop);

    correction linked = {};
    float merit = -find::largest;
    for (const line* own = front; own < front + lines; ++own) {
      if (own->score == 0) continue;
      float chi2;
      const correction met = meet(t, shot, by_qop, t.nodes[at].z, *own, chi2);
      if (chi2 < gate && own->score - 0.5f * chi2 > merit) linked = met, merit = own->score - 0.5f * chi2;
    }
    const bool is_linked = merit > -find::largest;
    for (; at > 0; --at) by_qop = shot.step(t, at, at - 1)(by_qop);
    const correction aimed = aim(*t.common, shot, by_qop);

    // A track that lacks many hits is also tried as one from the target, through either end of its line in y.
    const view& skewed = t.common->skewed;
    for (u32 attempt = 0; attempt < 3; ++attempt) {
      const correction own = attempt == 0 && is_linked ? linked : aimed;
      filter f = start(t, x, attempt == 0 ? y : aimed_line(t, y, skewed.planes[attempt == 1 ? skewed.count - 1 : 0]));
      f.state.qop += own.change;
      f.qop.qop = caution * own.variance + square(nonlinear * own.change);
      candidate made;
      sweeps::follow(e, f, made);
      if (attempt == 0 || made.score > best.score) best = made;
      if (5 * best.count >= 4 * t.common->planes) break;
    }
    return is_linked;
  }

  // The line in y from the target to where this one crosses a plane.
  GAINSMITH_FN static line aimed_line(const tables& t, const line& y, u32 on) {
    const float z = t.planes[on].z, length = z - t.nodes[0].z, slope = (y.at(z) - t.common->target[1]) / length;
    const float ends = y.variance_at(z) + t.common->spot_variance(slope), focus = slope * square(t.common->kick * y.qop);
    return {z, y.at(z), slope, {caution * y.variance_at(z), caution * (ends / square(length) + square(focus))}, y.qop, y.score, {}};
  }

  // At the last plane, as if its q/p were known.
  GAINSMITH_FN static filter start(const tables& t, const line& x, const line& y) {
    const float z = t.nodes[t.common->nodes - 1].z;
    const float wander = t.common->rear.slope_wander * square(x.qop * (1 + square(x.slope)));
    filter f = {};
    f.state = {x.at(z), y.at(z), x.slope, y.slope, x.qop};
    f.x.x = caution * x.variance_at(z), f.tx.tx = caution * x.variance[1] + wander;
    f.y.y = caution * y.variance_at(z), f.ty.ty = caution * y.variance[1] + wander;
    return f;
  }

  // A line has a place and a slope, of which q/p takes up one. The other gives a chi2.
  GAINSMITH_FN static correction meet(const tables& t, const filter& shot, vector5 by_qop, float z, const line& own, float& chi2) {
    const float xx = shot.x.x + own.variance_at(z), xt = shot.x.tx + own.variance[1] * (z - own.z);
    const float tt = shot.tx.tx + own.variance[1] + t.common->front.slope_wander * square(shot.state.qop);
    const float dx = by_qop.x, dt = by_qop.tx, rx = own.at(z) - shot.state.x, rt = own.slope - shot.state.tx;
    const float weight = dx * (tt * dx - xt * dt) + dt * (xx * dt - xt * dx);
    chi2 = square(dx * rt - dt * rx) / weight;
    return {(rx * (tt * dx - xt * dt) + rt * (xx * dt - xt * dx)) / weight, (xx * tt - xt * xt) / weight};
  }

  // For a track that comes from the target.
  GAINSMITH_FN static correction aim(const settings& common, const filter& shot, vector5 by_qop) {
    const float variance = shot.x.x + common.spot_variance(shot.state.tx);
    return {(common.target[0] - shot.state.x) / by_qop.x, variance / square(by_qop.x)};
  }
};

}  // namespace gainsmith::straws
