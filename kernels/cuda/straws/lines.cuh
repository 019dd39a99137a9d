// Lines through drift circles. Two circles have four common tangents, and the other planes tell which is the track.
#pragma once

#include "batch.cuh"

namespace gainsmith::straws {

// The best line in y of a line in x, if it has more than this score. Otherwise its score is 0.
GAINSMITH_FN line skewed_line(const event& e, const line& x, float score);

// The search in one view: in x, or with `IsSkewed` in y, where the line in x is known.
template <bool IsSkewed>
struct search {
  // `tracking/reco/src/straws/lines.rs` explains these.
  static constexpr float hit_score = 5, gate = 12, reach_in_radii = 1.25f, pointing_cost = 4.5f, pointing_chi2 = 9;
  static constexpr u32 doubtful_planes = 2;
  static constexpr float least_support = 0.5f;

  const event& e;
  const view& planes;
  bool is_rear;
  const line* upright;
  line& best;

  // Tries the tangents from a hit in the view's first part to each in its second.
  GAINSMITH_FN void from(u32 first_member, u32 first_hit) const {
    const plane& near = plane_of(first_member);
    const projection start = project(near);
    const float begin = (e.places[first_hit] - start.offset) / start.scale;
    for (u32 member = planes.count; member-- > planes.split;) {
      // A line with hits beyond this pair is drawn from those.
      if (member + 1 - (IsSkewed ? first_member : 0) < needed()) return;
      const plane& far = plane_of(member);
      const auto [offset, scale] = project(far);
      const float length = far.z - near.z, lever = length / (near.z - planes.pivot);
      const float reach = fabsf(planes.window * lever * scale) + 2 * far.radius;
      const range partners = e.near(planes.planes[member], offset + scale * begin * (1 + lever), reach);
      for (u32 partner = partners.begin; partner < partners.end; ++partner) {
        const float end = (e.places[partner] - offset) / scale, slope = (end - begin) / length;
        const float secant = sqrtf(1 + square(IsSkewed ? upright->slope : slope));
        tangent own = {{first_member, member}, {first_hit, partner}, {near.z, far.z}, begin, slope, secant, 0};
        if (!has_straws(own)) continue;
        own.qop = IsSkewed ? upright->qop : is_rear ? qop_of(begin, slope, near.z) : e.detector.common->soft_qop;
        const float radii[2] = {e.hits[first_hit].radius * secant / start.scale, e.hits[partner].radius * secant / scale};
        for (u32 sides = 0; sides < 4; ++sides) {
          own.place = begin + (sides & 2 ? radii[0] : -radii[0]);
          own.slope = (end + (sides & 1 ? radii[1] : -radii[1]) - own.place) / length;
          gather(own);
        }
      }
    }
  }

  // With x known, each hit in a skewed plane gives two values of y.
  GAINSMITH_FN void from_all() const {
    for (u32 member = 0; member < planes.split; ++member) {
      const plane& own = plane_of(member);
      const range near = e.near(planes.planes[member], project(own).offset, own.height * fabsf(own.sin) + 2 * own.radius);
      for (u32 first = near.begin; first < near.end; ++first) from(member, first);
    }
  }

  // A line through two hits, on one side of each.
  struct tangent {
    u32 members[2], hits[2];
    float z[2], place, slope, secant, qop;
  };

  // A place across a plane is the offset, plus the scale times the coordinate that is searched.
  struct projection {
    float offset, scale;
  };

  GAINSMITH_FN const plane& plane_of(u32 member) const { return e.detector.planes[planes.planes[member]]; }

  GAINSMITH_FN projection project(const plane& on) const {
    return IsSkewed ? projection{on.cos * upright->at(on.z), on.sin} : projection{0, on.cos};
  }

  // That of a track from the target which leaves the magnet on this line, if the magnet were a thin lens.
  GAINSMITH_FN float qop_of(float place, float slope, float z) const {
    const settings& common = *e.detector.common;
    const float before = (place + slope * (common.rear.pivot - z) - common.target[0]) / (common.rear.pivot - e.detector.nodes[0].z);
    return (slope / sqrtf(1 + square(slope)) - before / sqrtf(1 + square(before))) / common.kick;
  }

  // The most that its line in y can add to a line's score. It is 0 where that is not asked.
  GAINSMITH_FN float support() const {
    const bool is_doubtful = planes.split <= doubtful_planes || planes.count - planes.split <= doubtful_planes;
    return !IsSkewed && is_rear && is_doubtful ? hit_score * static_cast<float>(e.detector.common->skewed.count) : 0;
  }

  // The hits with which a line may still beat the best.
  GAINSMITH_FN u32 needed() const {
    const float missing = best.score - support();
    const u32 to_win = missing > 0 ? static_cast<u32>(missing / hit_score) + 1 : 1;
    return to_win > planes.fewest ? to_win : planes.fewest;
  }

  // Whether enough planes have a hit near the line from wire to wire. Most pairs end here, and spare four tangents.
  GAINSMITH_FN bool has_straws(const tangent& t) const {
    const u32 fewest = needed();
    for (u32 member = 0, count = planes.count; member < planes.count; ++member) {
      if (member == t.members[0] || member == t.members[1]) continue;
      const plane& on = plane_of(member);
      const auto [offset, scale] = project(on);
      const float share = (on.z - t.z[0]) / (t.z[1] - t.z[0]);
      const float reach = (reach_in_radii + fabsf(share) + fabsf(1 - share)) * on.radius * t.secant;
      const range near = e.near(planes.planes[member], offset + scale * (t.place + t.slope * (on.z - t.z[0])), reach);
      if ((count -= near.begin == near.end) < fewest) return false;
    }
    return true;
  }

  // Takes the nearest hit of each plane, fits a line to them, and keeps that if it is the best so far.
  GAINSMITH_FN void gather(const tangent& t) const {
    const u32 fewest = needed();
    u16 taken[max_view];
    u32 count = planes.count;
    float weights = 0, by_z = 0, by_zz = 0, by_off = 0, by_off_z = 0, by_off_off = 0;
    for (u32 member = 0; member < planes.count; ++member) {
      const plane& on = plane_of(member);
      const auto [offset, scale] = project(on);
      const float dz = on.z - t.z[0], predicted = offset + scale * (t.place + t.slope * dz);
      u32 nearest = member == t.members[1] ? t.hits[1] : t.hits[0];
      float residual = 0;
      if (member != t.members[0] && member != t.members[1]) {
        residual = 1e9f;
        const range near = e.near(planes.planes[member], predicted, reach_in_radii * on.radius * t.secant);
        for (u32 other = near.begin; other < near.end; ++other) {
          const float to_wire = e.places[other] - predicted;
          const float own = to_wire - copysignf(e.hits[other].radius * t.secant, to_wire);
          if (fabsf(own) < fabsf(residual)) nearest = other, residual = own;
        }
      }
      const float variance = square(t.secant) * (e.hits[nearest].variance + planes.wander[member] * square(t.qop * t.secant));
      const float share = dz / (t.z[1] - t.z[0]);
      if (square(residual) > gate * variance * (1 + square(share) + square(1 - share))) {
        if (--count < fewest) return;
        taken[member] = no_hit;
        continue;
      }
      taken[member] = static_cast<u16>(nearest);
      const float weight = square(scale) / variance, off = residual / scale;
      weights += weight, by_z += weight * dz, by_zz += weight * (dz * dz);
      by_off += weight * off, by_off_z += weight * (off * dz), by_off_off += weight * (off * off);
    }

    const float centre = by_z / weights, shift = by_off / weights, spread = by_zz - centre * by_z;
    const float tilt = (by_off_z - centre * by_off) / spread;
    const float score = hit_score * static_cast<float>(count) - 0.5f * (by_off_off - shift * by_off - square(tilt) * spread);
    if (!(score + support() > best.score)) return;
    line own = {t.z[0] + centre, t.place + t.slope * centre + shift, t.slope + tilt, {1 / weights, 1 / spread}, t.qop, score, {}};
    own.score -= cost_of_pointing(own);
    if constexpr (!IsSkewed) {
      if (support() > 0) own.score += skewed_line(e, own, fmaxf(best.score - own.score, least_support * support())).score;
    }
    if (!(own.score > best.score)) return;
    for (u32 member = 0; member < max_view; ++member) own.hits[member] = member < planes.count ? taken[member] : no_hit;
    best = own;
  }

  GAINSMITH_FN float cost_of_pointing(const line& own) const {
    if (is_rear && !IsSkewed) return 0;
    const settings& common = *e.detector.common;
    const float z = e.detector.nodes[0].z;
    // The magnet's edges focus in y, by about the square of the bend.
    const float focus = IsSkewed ? own.place * square(common.kick * own.qop) : 0;
    const float spot = common.spot_variance(own.slope);
    const float wander = planes.slope_wander * square(own.qop * (own.z - z));
    const float chi2 = square(own.at(z) - common.target[IsSkewed]) / (own.variance_at(z) + spot + wander + square(focus));
    return pointing_cost * chi2 / (chi2 + pointing_chi2);
  }
};

GAINSMITH_FN line skewed_line(const event& e, const line& x, float score) {
  line y = {};
  y.score = score;
  search<true>{e, e.detector.common->skewed, true, &x, y}.from_all();
  return y.score > score ? y : line{};
}

}  // namespace gainsmith::straws
