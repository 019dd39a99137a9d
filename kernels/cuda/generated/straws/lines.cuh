// Lines through drift circles. Two circles have four common tangents, and the other planes tell which is the track.
//
// Translated from tracking/formulas/src/straws/lines.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "hits.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

// What a hit adds to a line's score, before half its χ² is taken off.
constexpr float kHitScore = 5.0f;
// The χ² up to which a line takes a hit.
constexpr float kLineChi2 = 12.0f;
// The distance within which a line looks for hits, in tube radii.
constexpr float kReach = 1.25f;
// The most that a line loses by missing the target. It decides between lines with as many hits, and excludes none.
constexpr float kPointingCost = 4.5f;
// The χ² at which it loses half of that.
constexpr float kPointingChi2 = 9.0f;
// Any two double layers make a line. So behind the magnet one is scored together with its best line in y, if a part
// of its view has no more planes than this.
constexpr u32 kDoubtfulPlanes = 2;
// That line in y counts only with this share of the score that it can have.
constexpr float kLeastSupport = 0.5f;
// Stands for a plane in which a line has no hit.
constexpr u16 kNoHit = 0xffff;

struct Anchor;
struct Tangent;
struct Search;

// A line in x and z, or in y and z.
struct Line {
  // The mean z of the line's hits, where its place and its slope are not correlated.
  float z;
  // Its x or y there.
  float place;
  // Its slope.
  float slope;
  // The variances of the place and of the slope.
  Array<float, 2> variance;
  // The q/p for whose scattering the line allows.
  float qop;
  // Its score, or 0 if there is no such line.
  float score;
  // The line's hit in each plane of its view.
  Array<u16, kMaxView> hits;

  GAINSMITH_INLINE float at(float z) const;
  GAINSMITH_INLINE float variance_at(float z) const;
};

// A hit from which lines are drawn.
struct Anchor {
  // The position of its plane among those of its view.
  u32 member;
  // Its index among the event's hits.
  u32 hit;
};

// A line through two hits, on one side of each.
struct Tangent {
  Array<Anchor, 2> ends;
  Array<float, 2> z;
  float place;
  float slope;
  // The factor by which a drift radius reaches further across its plane.
  float secant;
  float qop;
};

// The search in one view.
struct Search {
  const Hits& hits;
  const View& view;
  bool is_rear;
  // The line in x, if this is the search in y.
  const Line& upright;
  // The most that a line in y can add to the score of a line in x. It is 0 where no such line is sought.
  float support;
  Line best;

  GAINSMITH_INLINE const Plane& plane(u32 member) const;
  template <bool kIsSkewed> GAINSMITH_INLINE Array<float, 2> project(const Plane& plane) const;
  template <bool kIsSkewed> GAINSMITH_INLINE void draw_from(Anchor first);
  GAINSMITH_INLINE u32 needed() const;
  template <bool kIsSkewed> GAINSMITH_INLINE bool has_straws(const Tangent& tangent) const;
  template <bool kIsSkewed> GAINSMITH_INLINE void collect(const Tangent& tangent);
  GAINSMITH_INLINE float support_of(const Line& line) const;
  template <bool kIsSkewed> GAINSMITH_INLINE float cost_of_pointing(const Line& line) const;
};

GAINSMITH_INLINE Line upright_line(const Hits& hits, bool is_rear, Anchor anchor);
GAINSMITH_INLINE Line skewed_line(const Hits& hits, const Line& x, float score);
GAINSMITH_INLINE float lens_qop(const Tables& tables, float place, float slope, float z);

// Its place at a z.
GAINSMITH_INLINE float Line::at(float z) const {
  return this->place + this->slope * (z - this->z);
}

// The variance of that place.
GAINSMITH_INLINE float Line::variance_at(float z) const {
  return this->variance[0] + this->variance[1] * square(z - this->z);
}

// The best of the lines in x through a hit in the first part of the upright view before or behind the magnet.
GAINSMITH_INLINE Line upright_line(const Hits& hits, bool is_rear, Anchor anchor) {
  const auto& settings = hits.tables.settings;
  const auto none = Line{};
  const auto& view = is_rear ? settings.rear : settings.front;
  const auto is_doubtful = is_rear && min(view.split, view.count - view.split) <= kDoubtfulPlanes;
  const auto support = is_doubtful ? kHitScore * float(settings.skewed.count) : 0.0f;
  auto search = Search{hits, view, is_rear, none, support, none};
  search.draw_from<false>(anchor);
  return search.best;
}

// With x known, each hit in a skewed plane gives two values of y, and the same search finds their line. That line must
// have more than this score.
GAINSMITH_INLINE Line skewed_line(const Hits& hits, const Line& x, float score) {
  const auto& view = hits.tables.settings.skewed;
  auto search = Search{hits, view, true, x, 0.0f, Line{}};
  search.best.score = score;
  for (u32 member = 0; member < view.split; ++member) {
    const auto plane = search.plane(member);
    const auto reach = plane.height * abs(plane.sin) + 2.0f * plane.radius;
    const auto parts = hits.near(view.planes[member], search.project<true>(plane)[0], reach);
    const auto begin = parts[0];
    const auto end = parts[1];
    for (u32 hit = begin; hit < end; ++hit) {
      search.draw_from<true>(Anchor{member, hit});
    }
  }
  return search.best.score > score ? search.best : Line{};
}

// The q/p of a track from the target which leaves the magnet on this line, if the magnet were a thin lens.
GAINSMITH_INLINE float lens_qop(const Tables& tables, float place, float slope, float z) {
  const auto& settings = tables.settings;
  const auto target = tables.nodes[0].z;
  const auto before = (place + slope * (settings.rear.pivot - z) - settings.target[0]) / (settings.rear.pivot - target);
  return (slope / sqrt(1.0f + square(slope)) - before / sqrt(1.0f + square(before))) / settings.kick;
}

GAINSMITH_INLINE const Plane& Search::plane(u32 member) const {
  return this->hits.tables.planes[this->view.planes[member]];
}

// An offset and a scale: a place across the plane is the offset plus the scale times the coordinate that is searched.
template <bool kIsSkewed> GAINSMITH_INLINE Array<float, 2> Search::project(const Plane& plane) const {
  return kIsSkewed ? array_of(plane.cos * this->upright.at(plane.z), plane.sin) : array_of(0.0f, plane.cos);
}

// Tries the tangents from this hit to each in the view's second part.
template <bool kIsSkewed> GAINSMITH_INLINE void Search::draw_from(Anchor first) {
  const auto& hits = this->hits;
  const auto& view = this->view;
  const auto near = this->plane(first.member);
  const auto parts = this->project<kIsSkewed>(near);
  const auto near_offset = parts[0];
  const auto near_scale = parts[1];
  const auto from = (hits.places[first.hit] - near_offset) / near_scale;
  const auto skipped = kIsSkewed ? first.member : 0u;
  auto member = view.count;
  // A line with hits beyond a pair is drawn from those.
  GAINSMITH_ROLLED
  while (member > view.split && member - skipped >= this->needed()) {
    member -= 1;
    const auto far = this->plane(member);
    const auto parts2 = this->project<kIsSkewed>(far);
    const auto offset = parts2[0];
    const auto scale = parts2[1];
    const auto length = far.z - near.z;
    const auto lever = length / (near.z - view.pivot);
    const auto reach = abs(view.window * lever * scale) + 2.0f * far.radius;
    const auto parts3 = hits.near(view.planes[member], offset + scale * from * (1.0f + lever), reach);
    const auto begin = parts3[0];
    const auto end = parts3[1];
    for (u32 hit = begin; hit < end; ++hit) {
      const auto to = (hits.places[hit] - offset) / scale;
      const auto slope = (to - from) / length;
      const auto secant = sqrt(1.0f + square(kIsSkewed ? this->upright.slope : slope));
      const auto ends = array_of(first, Anchor{member, hit});
      auto line = Tangent{ends, array_of(near.z, far.z), from, slope, secant, hits.tables.settings.soft_qop};
      if (!this->has_straws<kIsSkewed>(line)) {
        continue;
      }
      if (this->is_rear) {
        line.qop = kIsSkewed ? this->upright.qop : lens_qop(hits.tables, from, slope, near.z);
      }
      const auto near_radius = hits.all[first.hit].radius * secant / near_scale;
      const auto far_radius = hits.all[hit].radius * secant / scale;
      auto sides = 0u;
      GAINSMITH_ROLLED
      while (sides < 4) {
        line.place = sides < 2 ? from - near_radius : from + near_radius;
        line.slope = ((sides % 2 == 0 ? to - far_radius : to + far_radius) - line.place) / length;
        this->collect<kIsSkewed>(line);
        sides += 1;
      }
    }
  }
}

// The fewest hits with which a line may still beat the best.
GAINSMITH_INLINE u32 Search::needed() const {
  return max(this->view.fewest, u32(max(this->best.score - this->support, 0.0f) / kHitScore) + 1);
}

// Whether enough planes have a hit near the line from wire to wire. Most pairs end here, and spare four tangents.
template <bool kIsSkewed> GAINSMITH_INLINE bool Search::has_straws(const Tangent& tangent) const {
  const auto needed = this->needed();
  auto count = this->view.count;
  const auto ends = tangent.ends;
  const auto z = tangent.z;
  const auto place = tangent.place;
  const auto slope = tangent.slope;
  const auto secant = tangent.secant;
  for (u32 member = 0; member < this->view.count; ++member) {
    if (member == ends[0].member || member == ends[1].member) {
      continue;
    }
    const auto plane = this->plane(member);
    const auto parts = this->project<kIsSkewed>(plane);
    const auto offset = parts[0];
    const auto scale = parts[1];
    const auto share = (plane.z - z[0]) / (z[1] - z[0]);
    const auto reach = (kReach + abs(share) + abs(1.0f - share)) * plane.radius * secant;
    const auto predicted = offset + scale * (place + slope * (plane.z - z[0]));
    const auto parts2 = this->hits.near(this->view.planes[member], predicted, reach);
    const auto begin = parts2[0];
    const auto end = parts2[1];
    count -= u32(begin == end);
    if (count < needed) {
      return false;
    }
  }
  return true;
}

// Takes the nearest hit of each plane, fits a line to them, and keeps that if it is the best so far. It gives up as
// soon as too many planes have had no hit.
template <bool kIsSkewed> GAINSMITH_INLINE void Search::collect(const Tangent& tangent) {
  const auto& hits = this->hits;
  const auto& view = this->view;
  const auto needed = this->needed();
  const auto ends = tangent.ends;
  const auto z = tangent.z;
  const auto place = tangent.place;
  const auto slope = tangent.slope;
  const auto secant = tangent.secant;
  const auto qop = tangent.qop;
  auto taken = filled<kMaxView>(kNoHit);
  auto count = view.count;
  auto sums = filled<6>(0.0f);
  for (u32 member = 0; member < view.count; ++member) {
    const auto plane = this->plane(member);
    const auto parts = this->project<kIsSkewed>(plane);
    const auto offset = parts[0];
    const auto scale = parts[1];
    const auto dz = plane.z - z[0];
    const auto predicted = offset + scale * (place + slope * dz);
    auto hit = member == ends[1].member ? ends[1].hit : ends[0].hit;
    auto residual = 0.0f;
    if (member != ends[0].member && member != ends[1].member) {
      residual = kLarge;
      const auto parts2 = hits.near(view.planes[member], predicted, kReach * plane.radius * secant);
      const auto begin = parts2[0];
      const auto end = parts2[1];
      for (u32 other = begin; other < end; ++other) {
        const auto to_wire = hits.places[other] - predicted;
        const auto to_circle = to_wire - copysign(hits.all[other].radius * secant, to_wire);
        if (abs(to_circle) < abs(residual)) {
          hit = other;
          residual = to_circle;
        }
      }
    }
    const auto variance = square(secant) * (hits.all[hit].variance + view.wander[member] * square(qop * secant));
    const auto share = dz / (z[1] - z[0]);
    if (square(residual) > kLineChi2 * variance * (1.0f + square(share) + square(1.0f - share))) {
      count -= 1;
      if (count < needed) {
        return;
      }
      continue;
    }
    taken[member] = u16(hit);
    const auto weight = square(scale) / variance;
    const auto off = residual / scale;
    const auto terms = array_of(1.0f, dz, dz * dz, off, off * dz, off * off);
    GAINSMITH_UNROLL
    for (u32 k = 0; k < 6u; ++k) {
      sums[k] += weight * terms[k];
    }
  }

  const auto total = sums[0];
  const auto by_z = sums[1];
  const auto by_zz = sums[2];
  const auto by_off = sums[3];
  const auto by_off_z = sums[4];
  const auto by_off_off = sums[5];
  const auto centre = by_z / total;
  const auto shift = by_off / total;
  const auto spread = by_zz - centre * by_z;
  const auto tilt = (by_off_z - centre * by_off) / spread;
  const auto score = kHitScore * float(count) - 0.5f * (by_off_off - shift * by_off - square(tilt) * spread);
  if (score + this->support > this->best.score) {
    const auto middle = place + slope * centre + shift;
    const auto variances = array_of(1.0f / total, 1.0f / spread);
    auto line = Line{z[0] + centre, middle, slope + tilt, variances, qop, score, taken};
    line.score -= this->cost_of_pointing<kIsSkewed>(line);
    if constexpr (!kIsSkewed) {
      line.score += this->support_of(line);
    }
    if (line.score > this->best.score) {
      this->best = line;
    }
  }
}

// What its best line in y adds to the score of a line in x.
GAINSMITH_INLINE float Search::support_of(const Line& line) const {
  const auto least = max(this->best.score - line.score, kLeastSupport * this->support);
  return this->support > 0.0f ? skewed_line(this->hits, line, least).score : 0.0f;
}

template <bool kIsSkewed> GAINSMITH_INLINE float Search::cost_of_pointing(const Line& line) const {
  if (this->is_rear && !kIsSkewed) {
    return 0.0f;
  }
  const auto& settings = this->hits.tables.settings;
  const auto z = this->hits.tables.nodes[0].z;
  // The magnet's edges focus in y, by about the square of the bend.
  const auto focus = kIsSkewed ? line.place * square(settings.kick * line.qop) : 0.0f;
  const auto wander = this->view.slope_wander * square(line.qop * (line.z - z));
  const auto variance = line.variance_at(z) + settings.spot_variance(line.slope) + wander + square(focus);
  const auto chi2 = square(line.at(z) - settings.target[kIsSkewed]) / variance;
  return kPointingCost * chi2 / (chi2 + kPointingChi2);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
