// The hits that a track is known to have: those of its n-tuplet, and those of its way out.
//
// Translated from tracking/formulas/src/ckf/replay.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "crossing.cuh"
#include "filter.cuh"
#include "hits.cuh"
#include "intersection.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../surface.cuh"
#include "../track.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The groups into which seeds are sorted.
constexpr u32 kGroups = 64;
// A seed with less than this score is often false, and then branches much.
constexpr float kDoubtfulScore = 4.0f;

struct Trails;

// An n-tuplet.
struct alignas(16) Seed {
  // The position of its event in the batch.
  u32 event;
  // Where its hits begin in the list of all seeds' hits. They run from the outside in.
  u32 first;
  // The number of its hits.
  u32 hits;
  // The logarithm of the odds that it is a track.
  float score;
};

// The lists of hits that a search works in. Only a team's first member reads and writes them.
struct Trails {
  // The hits of the branch that is being followed. In the end they are the candidate's, from the inside out.
  Trail current;
  // The best hits of the way out and of the way back, each in its own order.
  Array<Trail, 2> best;
};

GAINSMITH_INLINE u32 group_of(float z, float r, float score);
GAINSMITH_INLINE Filter first_guess(const Tables& tables, const HitIndex& index, const Seed& seed, const u32* seed_hits,
    bool mask, Trail& trail);
template <class Team> GAINSMITH_INLINE u32 one_for_each_layer(const Team& team, const Tables& tables, const HitIndex&
    index, u32 length, bool mask, Trails& trails);
template <class Team> GAINSMITH_INLINE u32 replay(const Team& team, const Crossing& crossing, Filter& filter,
    const Trail& trail, u32 length, float sense, bool& mask);
GAINSMITH_INLINE u32 outermost_hits(const Tables& tables, const HitIndex& index, const Seed& seed, const u32* seed_hits,
    bool mask, Trail& trail);
GAINSMITH_INLINE u32 join_ways(Trails& trails, Array<u32, 2> lengths, bool mask);
GAINSMITH_INLINE Vec3 pixel_position(const Tables& tables, const Hit& hit);
GAINSMITH_INLINE u32 layer_of(const Tables& tables, const HitIndex& index, u32 number);

// The group of a seed whose outermost hit lies at this z and r. Those of a group cross the same layers and take about as
// long, which keeps lanes in step. The slow groups come first.
GAINSMITH_INLINE u32 group_of(float z, float r, float score) {
  const auto eta = copysign(rough_log(1.0f + abs(z * recip(r))), z);
  return interval(3.0f * eta + float(kGroups / 4), float(kGroups / 2)) + (score < kDoubtfulScore ? 0u : kGroups / 2);
}

// The helix through an n-tuplet's innermost hit, its outermost, and the one most nearly between them. It also copies
// the n-tuplet's hits to a trail.
GAINSMITH_INLINE Filter first_guess(const Tables& tables, const HitIndex& index, const Seed& seed, const u32* seed_hits,
    bool mask, Trail& trail) {
  const Hit innermost = index.hits[seed_hits[seed.first + seed.hits - 1]];
  const auto first = pixel_position(tables, innermost);
  auto middle = first;
  auto last = first;
  auto room = 0.0f;
  auto k = 0u;
  GAINSMITH_ROLLED
  while (mask & (seed.hits > k)) {
    const u32 hit = seed_hits[seed.first + k];
    const Vec3 point = pixel_position(tables, index.hits[hit]);
    trail.put(mask, k, hit);
    if (k == 0) {
      last = point;
    }
    const auto inner = (point - first).xy();
    const auto outer = (point - last).xy();
    const auto nearer = min(inner.dot(inner), outer.dot(outer));
    const auto is_middle = (seed.hits > k) & (nearer > room);
    middle = is_middle ? point : middle;
    room = is_middle ? nearer : room;
    k += 1;
  }
  return Filter::through(tables, array_of(first, middle, last), innermost.variance);
}

// Goes backward through so many hits of the way out, and puts the first of each layer on the current trail. Returns
// their number.
template <class Team> GAINSMITH_INLINE u32 one_for_each_layer(const Team& team, const Tables& tables, const HitIndex&
    index, u32 length, bool mask, Trails& trails) {
  auto count = 0u;
  auto previous = kNone;
  auto k = 0u;
  GAINSMITH_ROLLED
  while (mask & (length > k)) {
    const auto has_hit = mask & (length > k);
    const auto hit = team.share(trails.best[0].get(has_hit, length - k - 1), 0u);
    const auto layer = layer_of(tables, index, hit);
    append(trails.current, count, has_hit & (!(layer == previous)), hit);
    previous = layer;
    k += 1;
  }
  return count;
}

// Takes a filter through so many hits of a trail, and returns the layer of the last. A lane whose track does not get
// there leaves the mask.
template <class Team> GAINSMITH_INLINE u32 replay(const Team& team, const Crossing& crossing, Filter& filter,
    const Trail& trail, u32 length, float sense, bool& mask) {
  const auto& tables = crossing.tables;
  auto last = kNone;
  auto k = 0u;
  GAINSMITH_ROLLED
  while (mask & (length > k)) {
    const Hit hit = crossing.index.hits[team.share(trail.at(k), 0u)];
    const Surface surface = tables.surfaces[hit.module];
    const Layer layer = tables.layers[surface.layer];
    Filter moved = filter;
    mask &= (!(length > k)) | moved.propagate_to(tables, layer, filter.arc_to(layer));
    const auto material = moved.material(tables, layer);

    const auto intersection = Intersection::make(tables, moved, hit.module, material.deflection);
    const auto chi2 = intersection.residual(hit.local, hit.variance).chi2;
    auto updated = moved;
    updated.update(intersection.observations(hit.local, hit.variance), chi2);
    moved = (intersection.is_near & (chi2 < kMaxHitChi2)) ? updated : moved;
    auto scattered = moved;
    scattered.cross(material, sense);
    moved = surface.layer == last ? moved : scattered;
    filter = length > k ? moved : filter;
    last = length > k ? surface.layer : last;
    k += 1;
  }
  return last;
}

// Puts an n-tuplet's hits on its outermost layer on a trail, as if the way out had found them. Returns their number.
GAINSMITH_INLINE u32 outermost_hits(const Tables& tables, const HitIndex& index, const Seed& seed, const u32* seed_hits,
    bool mask, Trail& trail) {
  auto count = 0u;
  auto edge = 0u;
  auto open = mask;
  auto k = 0u;
  GAINSMITH_ROLLED
  while (open) {
    const auto layer = layer_of(tables, index, seed_hits[seed.first + k]);
    if (k == 0) {
      edge = layer;
    }
    open &= layer == edge;
    count += u32(open);
    k += 1;
    open &= seed.hits > k;
  }
  k = 0;
  GAINSMITH_ROLLED
  while (count > k) {
    trail.put(count > k, k, seed_hits[seed.first + count - k - 1]);
    k += 1;
  }
  return count;
}

// Puts the hits of both ways on the current trail, from the inside out. Returns their number, or 0 outside the mask.
GAINSMITH_INLINE u32 join_ways(Trails& trails, Array<u32, 2> lengths, bool mask) {
  const auto outward = lengths[0];
  const auto inward = lengths[1];
  auto k = 0u;
  GAINSMITH_ROLLED
  while (mask & (inward > k)) {
    const auto has_hit = mask & (inward > k);
    trails.current.put(has_hit, k, trails.best[1].get(has_hit, inward - k - 1));
    k += 1;
  }
  k = 0;
  GAINSMITH_ROLLED
  while (mask & (outward > k)) {
    trails.current.set(mask & (outward > k), inward + k, trails.best[0].at(k));
    k += 1;
  }
  return mask ? inward + outward : 0u;
}

GAINSMITH_INLINE Vec3 pixel_position(const Tables& tables, const Hit& hit) {
  const Surface surface = tables.surfaces[hit.module];
  return surface.place(hit.local).position;
}

GAINSMITH_INLINE u32 layer_of(const Tables& tables, const HitIndex& index, u32 number) {
  const Hit hit = index.hits[number];
  const Surface surface = tables.surfaces[hit.module];
  return surface.layer;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
