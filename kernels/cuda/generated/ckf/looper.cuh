// A soft track turns back toward the beam, and may loop several times before it leaves through the discs. It is
// followed on from where its way out ends, so that its later turns do not become tracks of their own.
//
// Translated from tracking/formulas/src/ckf/looper.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "filter.cuh"
#include "route.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The most that a looper turns in one step, in rad.
constexpr float kMaxLegTurn = 1.0f;
// The longest step in mm.
constexpr float kMaxLeg = 500.0f;
// The shortest step in mm, which keeps a track that only touches a barrel from meeting it again and again.
constexpr float kMinLeg = 0.5f;
// A looper that meets no layer in so many steps is given up.
constexpr u32 kMaxLegs = 12;
// A track may come back from this far out, as a multiple of the last layer's radius. Beyond lies the coil.
constexpr float kMaxReach = 1.2f;

GAINSMITH_INLINE bool turns_back(const Tables& tables, const Track& track);
GAINSMITH_INLINE u32 to_next_layer(const Tables& tables, Filter& filter, u32 crossed, bool open);
GAINSMITH_INLINE u32 without_repeats(const Trail& trail, u32 length);
GAINSMITH_INLINE float longest_step(const Filter& filter);
GAINSMITH_INLINE Leg next_leg(const Tables& tables, const Filter& filter, u32 crossed, float longest);

// Whether a track turns back toward the beam before it has left the detector.
GAINSMITH_INLINE bool turns_back(const Tables& tables, const Track& track) {
  const auto filter = Filter::of_start(tables, track.start());
  const auto radius = recip(filter.curvature());
  const auto centre = filter.position.xy() - filter.heading.turned(0.0f, -radius);
  const auto apex = filter.position.z + filter.cot * kPi * abs(radius);
  return centre.norm() + abs(radius) < kMaxReach * tables.settings.reach[0] && abs(apex) < tables.settings.reach[1];
}

// Takes each looper of the mask from the layer that it has crossed to the next, which it may meet from inside or from
// outside. Returns that layer, or `NONE` if it leaves the detector.
GAINSMITH_INLINE u32 to_next_layer(const Tables& tables, Filter& filter, u32 crossed, bool open) {
  auto reached = kNone;
  auto steps = 0u;
  GAINSMITH_ROLLED
  while (open && steps < kMaxLegs) {
    auto moved = filter;
    const auto longest = longest_step(filter);
    const auto ahead = moved.after(0.25f * longest);
    moved.sample_field(tables, ahead.position, ahead.heading);
    const auto leg = next_leg(tables, moved, crossed, longest);
    moved.propagate(leg.arc);
    filter = open ? moved : filter;
    reached = open ? leg.layer : reached;
    open &= (leg.layer == kNone) & (abs(moved.position.z) < tables.settings.reach[1]);
    crossed = kNone;
    steps += 1;
  }
  return reached;
}

// Of so many hits on a trail, the number before the first that repeats an earlier one.
GAINSMITH_INLINE u32 without_repeats(const Trail& trail, u32 length) {
  auto later = 1u;
  GAINSMITH_ROLLED
  while (length > later) {
    for (u32 earlier = 0; earlier < later; ++earlier) {
      length = trail.at(earlier) == trail.at(later) ? min(length, later) : length;
    }
    later += 1;
  }
  return length;
}

GAINSMITH_INLINE float longest_step(const Filter& filter) {
  return min(recip(abs(filter.curvature())) * kMaxLegTurn, recip(filter.secant) * kMaxLeg);
}

// The first layer that the track meets within one step. Without one, the leg is that step.
GAINSMITH_INLINE Leg next_leg(const Tables& tables, const Filter& filter, u32 crossed, float longest) {
  Leg leg = Leg{kNone, longest};
  const auto barrels = tables.settings.barrels;
  const auto outward = filter.position.xy().dot(filter.heading);
  // Each barrel comes twice: first to be entered, and then to be left.
  for (u32 turn = 0; turn < barrels + tables.settings.layers; ++turn) {
    const auto number = turn < barrels ? turn : turn - barrels;
    const auto side = turn < barrels ? -1.0f : 1.0f;
    const auto depth = tables.layers[number].depth;
    const auto is_disc = number >= barrels;
    const auto arc = is_disc ? filter.arc_to_z(depth) : filter.arc_to_radius(depth, side);
    const auto is_behind = (crossed == number) & (is_disc | (outward * side > 0.0f));
    auto is_next = (arc > kMinLeg) & (arc < leg.arc) & (!is_behind);
    if (is_next) {
      const Layer layer = tables.layers[number];
      is_next &= is_within(layer, filter.after(arc).position, filter.cot, arc);
      leg.layer = is_next ? number : leg.layer;
      leg.arc = is_next ? arc : leg.arc;
    }
  }
  return leg;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
