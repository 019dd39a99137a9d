// Links a segment behind the magnet to a line before it, or else to the target, which gives its momentum.
//
// Translated from tracking/formulas/src/straws/link.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../covariance.cuh"
#include "../math.cuh"
#include "filter.cuh"
#include "hits.cuh"
#include "lines.cuh"
#include "sweep.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

// The χ² up to which a line before the magnet meets a segment.
constexpr float kLinkChi2 = 16.0f;
// The ratio of a start's variances to those of its lines, whose hits the filter will see again.
constexpr float kCaution = 4.0f;
// The share of a correction to q/p that stays uncertain, since it is taken as linear.
constexpr float kNonlinear = 0.1f;

struct Correction;

// A segment that has been propagated upstream with a first guess of its q/p.
struct Shot {
  Filter filter;
  // The derivative of the state by q/p.
  Array<float, 5> by_qop;
  u32 node;

  GAINSMITH_INLINE void step(const Tables& tables);
  GAINSMITH_INLINE Correction meet(const Tables& tables, const Line& line) const;
  GAINSMITH_INLINE Correction aim(const Tables& tables);
};

// A correction to the first guess of q/p.
struct Correction {
  float change;
  float variance;
  // The χ² of what else the segment was compared with.
  float chi2;
};

GAINSMITH_INLINE bool link(const Hits& hits, const Line& x, const Line& y, const Line* front, u32 lines, Candidate&
    best);
GAINSMITH_INLINE Line aimed_line(const Tables& tables, const Line& y, u32 plane);
GAINSMITH_INLINE Filter start(const Tables& tables, const Line& x, const Line& y);

// Makes the best track of a segment with these lines in x and y. Returns whether one of so many lines before the magnet
// met it. Those without a score are passed over.
GAINSMITH_INLINE bool link(const Hits& hits, const Line& x, const Line& y, const Line* front, u32 lines, Candidate&
    best) {
  const auto& tables = hits.tables;
  auto shot = Shot{start(tables, x, y), array_of(0.0f, 0.0f, 0.0f, 0.0f, 1.0f), tables.settings.nodes - 1};
  GAINSMITH_ROLLED
  while (tables.nodes[shot.node].plane != 0) {
    shot.step(tables);
  }
  auto linked = Correction{0.0f, 0.0f, 0.0f};
  auto merit = -kLarge;
  for (u32 k = 0; k < lines; ++k) {
    const auto& line = front[k];
    if (line.score > 0.0f) {
      const auto met = shot.meet(tables, line);
      if (met.chi2 < kLinkChi2 && line.score - 0.5f * met.chi2 > merit) {
        linked = met;
        merit = line.score - 0.5f * met.chi2;
      }
    }
  }
  const auto is_linked = merit > -kLarge;
  const auto aimed = shot.aim(tables);
  const auto& skewed = tables.settings.skewed;

  // Tracks that overlap hide each other's hits. That can leave a wrong line before the magnet, or a line in y of
  // which only one end is right. So a track that lacks many hits is also tried as one from the target.
  auto other = Candidate{};
  auto attempt = 0u;
  GAINSMITH_ROLLED
  while (attempt == 0 || (attempt < 3 && 5 * best.count < 4 * tables.settings.planes)) {
    const auto correction = attempt == 0 && is_linked ? linked : aimed;
    const auto end = attempt == 1 ? skewed.count - 1 : 0u;
    auto filter = start(tables, x, attempt == 0 ? y : aimed_line(tables, y, skewed.planes[end]));
    filter.state[4] += correction.change;
    filter.covariance[triangle(4u, 4u)] = kCaution * correction.variance + square(kNonlinear * correction.change);
    sweep(hits, filter, other);
    if (attempt == 0 || other.score > best.score) {
      best = other;
    }
    attempt += 1;
  }
  return is_linked;
}

// The line in y from the target to where this one crosses a plane.
GAINSMITH_INLINE Line aimed_line(const Tables& tables, const Line& y, u32 plane) {
  const auto& settings = tables.settings;
  const auto z = tables.planes[plane].z;
  const auto length = z - tables.nodes[0].z;
  const auto slope = (y.at(z) - settings.target[1]) / length;
  const auto ends = y.variance_at(z) + settings.spot_variance(slope);
  const auto focus = slope * square(settings.kick * y.qop);
  const auto variance = array_of(kCaution * y.variance_at(z), kCaution * (ends / square(length) + square(focus)));
  return Line{z, y.at(z), slope, variance, y.qop, y.score, y.hits};
}

// The filter for a segment at the last plane, as if its q/p were known.
GAINSMITH_INLINE Filter start(const Tables& tables, const Line& x, const Line& y) {
  const auto z = tables.nodes[tables.settings.nodes - 1].z;
  const auto wander = tables.settings.rear.slope_wander * square(x.qop * (1.0f + square(x.slope)));
  const auto var_tx = kCaution * x.variance[1] + wander;
  const auto var_ty = kCaution * y.variance[1] + wander;
  return Filter::make(array_of(x.at(z), y.at(z), x.slope, y.slope, x.qop),
      array_of(kCaution * x.variance_at(z), kCaution * y.variance_at(z), var_tx, var_ty, 0.0f));
}

GAINSMITH_INLINE void Shot::step(const Tables& tables) {
  this->by_qop = this->filter.step(tables, this->node, this->node - 1).apply(this->by_qop);
  this->node -= 1;
}

// A line has a place and a slope, of which q/p takes up one. The other gives a χ².
GAINSMITH_INLINE Correction Shot::meet(const Tables& tables, const Line& line) const {
  const auto state = this->filter.state;
  const auto z = tables.nodes[this->node].z;
  const auto xx = this->filter.variance(0u) + line.variance_at(z);
  const auto xt = this->filter.covariance[triangle(2u, 0u)] + line.variance[1] * (z - line.z);
  const auto tt = this->filter.variance(2u) + line.variance[1] + tables.settings.front.slope_wander * square(state[4]);
  const auto dx = this->by_qop[0];
  const auto dt = this->by_qop[2];
  const auto rx = line.at(z) - state[0];
  const auto rt = line.slope - state[2];
  const auto weight = dx * (tt * dx - xt * dt) + dt * (xx * dt - xt * dx);
  return Correction{(rx * (tt * dx - xt * dt) + rt * (xx * dt - xt * dx)) / weight, (xx * tt - xt * xt) / weight,
      square(dx * rt - dt * rx) / weight};
}

// Goes on to the target, and gives the correction for a track that comes from there.
GAINSMITH_INLINE Correction Shot::aim(const Tables& tables) {
  GAINSMITH_ROLLED
  while (this->node > 0) {
    this->step(tables);
  }
  const auto variance = this->filter.variance(0u) + tables.settings.spot_variance(this->filter.state[2]);
  const auto change = (tables.settings.target[0] - this->filter.state[0]) / this->by_qop[0];
  return Correction{change, variance / square(this->by_qop[0]), 0.0f};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
