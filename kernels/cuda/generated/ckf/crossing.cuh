// A track's way through one layer: it takes a hit, and then an overlap hit on each other module that it crosses.
//
// Translated from tracking/formulas/src/ckf/crossing.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "filter.cuh"
#include "hits.cuh"
#include "intersection.cuh"
#include "route.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// A hit beyond this χ² is not the track's.
constexpr float kMaxHitChi2 = 80.0f;
// The entries that are sieved at once, with a bit for each.
constexpr u32 kSieved = 28;
// A module without a hit nearby is passed over if the track crosses it with less than this chance.
constexpr float kUnlikelyCrossing = 0.2f;

struct ModuleCandidate;
struct Taken;
struct Columns;
struct Crossing;

// A hit or a hole, with the factor by which it would raise the odds of a track.
struct HitCandidate {
  // The factor.
  float odds;
  // The hit, or `NONE` for a hole.
  u32 hit;

  GAINSMITH_INLINE static HitCandidate none();
  GAINSMITH_INLINE static HitCandidate hole(const Tables& tables, float chance);
  GAINSMITH_INLINE bool beats(HitCandidate other) const;
  GAINSMITH_INLINE HitCandidate or_better(HitCandidate other) const;
};

// A module that the track may cross.
struct ModuleCandidate {
  u32 module;
  // How far along the track it lies, in the sense of the search.
  float distance;
  // The chance that the track crosses it, or 0 if it is not near.
  float chance;
  // Its best two hits.
  Array<HitCandidate, 2> hits;

  GAINSMITH_INLINE static ModuleCandidate none();
};

// What a track has taken from a layer.
struct Taken {
  // The odds of all its hits and holes there.
  float odds;
  // The length of its trail with those hits.
  u32 hits;
  // The best of a hole and the hits that it has left.
  HitCandidate rival;
};

// The lists of a crossing. They stand apart, since a device keeps all of a struct in memory if it indexes any of it.
struct Columns {
  // The footprints of the modules that the track may meet.
  Column<u32, kMaxModules> neighbours;
  // Those of them that matter.
  Column<ModuleCandidate, kMaxModules> candidates;
};

// The tracks on their layers.
struct Crossing {
  // The detector.
  const Tables& tables;
  // The event.
  const HitIndex& index;
  Columns& columns;
  u32 count;
  // What the layer does to the track.
  Material material;
  // The chance that the track crosses any module, or 0 if none is near.
  float chance;
  // The best of a hole and the hits.
  HitCandidate best;
  // The modules that had no room, on all layers so far.
  u32 pruned;

  GAINSMITH_INLINE static Crossing make(const Tables& tables, const HitIndex& index, Columns& columns);
  template <class Team> GAINSMITH_INLINE void enter(const Team& team, const Filter& filter, const Layer& layer,
      float sense, bool mask);
  GAINSMITH_INLINE Taken take(Filter& filter, HitCandidate first, bool mask, Trail& trail, u32 hits) const;
  GAINSMITH_INLINE HitCandidate next_best(HitCandidate last) const;
  GAINSMITH_INLINE ModuleCandidate examine(const Filter& filter, u32 module, float sense, bool mask) const;
  GAINSMITH_INLINE float chance_of_hit(const Intersection& intersection, u32 module, bool mask) const;
  GAINSMITH_INLINE void add(const ModuleCandidate& candidate);
  GAINSMITH_INLINE ModuleCandidate next_module(u32 hit, u32& done) const;
  GAINSMITH_INLINE Array<HitCandidate, 2> best_hits(const Intersection& intersection, u32 module, bool mask) const;
  GAINSMITH_INLINE u32 near_entries(const Intersection& intersection, u32 first, u32 end) const;
};

GAINSMITH_INLINE void append(Trail& trail, u32& length, bool mask, u32 hit);

// What every candidate beats.
GAINSMITH_INLINE HitCandidate HitCandidate::none() {
  return HitCandidate{0.0f, kNone};
}

// No hit, where a module is crossed with this chance.
GAINSMITH_INLINE HitCandidate HitCandidate::hole(const Tables& tables, float chance) {
  return HitCandidate{1.0f - chance * (1.0f - tables.settings.hole_rate), kNone};
}

GAINSMITH_INLINE bool HitCandidate::beats(HitCandidate other) const {
  return (this->odds > other.odds) | ((this->odds == other.odds) & (this->hit < other.hit));
}

GAINSMITH_INLINE HitCandidate HitCandidate::or_better(HitCandidate other) const {
  return other.beats(*this) ? other : *this;
}

GAINSMITH_INLINE ModuleCandidate ModuleCandidate::none() {
  return ModuleCandidate{0u, kLarge, 0.0f, filled<2>(HitCandidate::none())};
}

// Of no layer yet.
GAINSMITH_INLINE Crossing Crossing::make(const Tables& tables, const HitIndex& index, Columns& columns) {
  return Crossing{tables, index, columns, 0u, Material{0.0f, 0.0f, 0.0f}, 0.0f, HitCandidate::none(), 0u};
}

// Examines the modules near a track that stands on this layer. Each member of the team takes some of them.
template <class Team> GAINSMITH_INLINE void Crossing::enter(const Team& team, const Filter& filter, const Layer& layer,
    float sense, bool mask) {
  const auto found = list_neighbours(this->tables, layer, filter, mask, this->columns.neighbours);
  const auto listed = min(found, u32(kMaxModules));
  this->pruned += found - listed;
  this->material = filter.material(this->tables, layer);
  this->count = 0;
  this->chance = 0.0f;
  this->best = HitCandidate::none();
  auto first = 0u;
  GAINSMITH_ROLLED
  while (listed > first) {
    const auto slot = first + team.rank();
    auto own = ModuleCandidate::none();
    if (listed > slot) {
      const auto module = this->tables.footprint_modules[this->columns.neighbours.at(slot)];
      own = this->examine(filter, module, sense, listed > slot);
    }
    auto member = 0u;
    GAINSMITH_ROLLED
    while (member < team.size() && listed > first + member) {
      this->add(team.share(own, member));
      member += 1;
    }
    first += team.size();
  }
  this->best = HitCandidate::hole(this->tables, this->chance).or_better(this->best);
}

// Updates the filter with one of the layer's hits, and then with the overlap hits. It adds them to a trail of so
// many hits, in the order of the search.
GAINSMITH_INLINE Taken Crossing::take(Filter& filter, HitCandidate first, bool mask, Trail& trail, u32 hits) const {
  auto taken = Taken{1.0f, hits, HitCandidate::hole(this->tables, this->chance)};
  auto done = 0u;
  auto turn = 0u;
  auto first_distance = 0.0f;
  auto first_waits = mask;
  GAINSMITH_ROLLED
  while (mask & (this->count > turn)) {
    const auto open = mask & (this->count > turn);
    const auto module = this->next_module(first.hit, done);
    const auto intersection = Intersection::make(this->tables, filter, module.module, this->material.deflection);
    auto chosen = first;
    if (turn == 0) {
      first_distance = module.distance;
    } else {
      const auto is_near = open & intersection.is_near;
      const auto chance = this->chance_of_hit(intersection, module.module, is_near);
      chosen = this->best_hits(intersection, module.module, is_near)[0];
      chosen = chosen.or_better(HitCandidate::hole(this->tables, chance));
      const auto first_is_due = open & first_waits & (module.distance > first_distance);
      append(trail, taken.hits, first_is_due, first.hit);
      append(trail, taken.hits, chosen.hit < kNone, chosen.hit);
      first_waits &= !first_is_due;
    }
    const auto left = module.hits[0].hit == chosen.hit ? module.hits[1] : module.hits[0];
    taken.rival = open ? taken.rival.or_better(left) : taken.rival;
    taken.odds = open ? taken.odds * chosen.odds : taken.odds;

    const auto has_hit = open & (chosen.hit < kNone);
    if (has_hit) {
      const Hit hit = this->index.hits[chosen.hit];
      Filter updated = filter;
      const auto chi2 = intersection.residual(hit.local, hit.variance).chi2;
      updated.update(intersection.observations(hit.local, hit.variance), chi2);
      filter = has_hit ? updated : filter;
    }
    turn += 1;
  }
  append(trail, taken.hits, first_waits, first.hit);
  taken.odds = min(taken.odds, kLarge);
  return taken;
}

// The best of the layer's hits that is worse than this one.
GAINSMITH_INLINE HitCandidate Crossing::next_best(HitCandidate last) const {
  auto next = HitCandidate::none();
  auto slot = 0u;
  GAINSMITH_ROLLED
  while (this->count > slot) {
    for (const auto& hit : this->columns.candidates.at(slot).hits) {
      next = ((this->count > slot) & last.beats(hit)) ? next.or_better(hit) : next;
    }
    slot += 1;
  }
  return next;
}

GAINSMITH_INLINE ModuleCandidate Crossing::examine(const Filter& filter, u32 module, float sense, bool mask) const {
  const auto intersection = Intersection::make(this->tables, filter, module, this->material.deflection);
  const auto is_near = mask & intersection.is_near;
  return ModuleCandidate{module, intersection.projection.arc * sense,
      this->chance_of_hit(intersection, module, is_near), this->best_hits(intersection, module, is_near)};
}

// The chance that a track crosses a module, in the lanes of the mask. A dead module is next to never crossed, so
// that a hole there costs nothing.
GAINSMITH_INLINE float Crossing::chance_of_hit(const Intersection& intersection, u32 module, bool mask) const {
  auto chance = mask ? intersection.chance() : 0.0f;
  if (this->tables.settings.has_dead_modules != 0) {
    const Condition condition = this->tables.conditions[module];
    chance *= condition.efficiency;
  }
  return chance;
}

GAINSMITH_INLINE void Crossing::add(const ModuleCandidate& candidate) {
  this->chance = min(this->chance + candidate.chance, 1.0f);
  this->best = this->best.or_better(candidate.hits[0]);
  const auto matters = (candidate.hits[0].hit < kNone) | (candidate.chance > kUnlikelyCrossing);
  this->columns.candidates.set(matters, this->count, candidate);
  this->count += u32(matters);
}

// Of the modules that have no bit in `done` yet: the one that has this hit, or else the nearest. It sets its bit.
GAINSMITH_INLINE ModuleCandidate Crossing::next_module(u32 hit, u32& done) const {
  auto next = ModuleCandidate::none();
  auto least = kLarge;
  auto bit = 0u;
  auto slot = 0u;
  GAINSMITH_ROLLED
  while (this->count > slot) {
    const auto candidate = this->columns.candidates.at(slot);
    const auto own_bit = 1u << slot;
    const auto has_hit = (candidate.hits[0].hit == hit) | (candidate.hits[1].hit == hit);
    const auto key = has_hit ? -kLarge : candidate.distance;
    const auto is_next = (this->count > slot) & ((done & own_bit) == 0) & (key < least);
    next = is_next ? candidate : next;
    least = is_next ? key : least;
    bit = is_next ? own_bit : bit;
    slot += 1;
  }
  done += bit;
  return next;
}

// The best two of a module's hits, or none outside the mask.
GAINSMITH_INLINE Array<HitCandidate, 2> Crossing::best_hits(const Intersection& intersection, u32 module,
    bool mask) const {
  auto best = filled<2>(HitCandidate::none());
  if (!mask) {
    return best;
  }
  const Occupancy occupancy = this->index.occupancies[module];
  const auto& edges = intersection.edges;
  const auto starts = module * kModuleStarts;
  const auto spread = across_stripes(edges, array_of(intersection.spread[0], intersection.spread[2]));
  const auto reach = sqrt((spread + from_bits(occupancy.variance_bits)) * kMaxHitChi2);
  const auto place = across_stripes(edges, intersection.projection.local);
  u32 at = this->index.starts[starts + stripe_of(edges, place - reach)];
  const auto last_stripe = stripe_of(edges, place + reach);
  const auto end = mask ? this->index.starts[starts + last_stripe + 1] : at;
  GAINSMITH_ROLLED
  while (at < end) {
    auto near = this->near_entries(intersection, at, end);
    GAINSMITH_ROLLED
    while (near > 0) {
      const auto position = at + lowest_bit(near);
      const Entry entry = this->index.entries[position];
      const u32 hit = this->index.entry_hits[position];
      const auto residual = intersection.residual(entry.local, entry.variance);
      const auto fits = (near > 0) & (residual.chi2 < kMaxHitChi2);
      const auto odds = intersection.odds(entry.variance, residual, float(occupancy.hits));
      const auto candidate = fits ? HitCandidate{odds, hit} : HitCandidate::none();
      best = candidate.beats(best[0]) ? array_of(candidate, best[0]) : array_of(best[0], best[1].or_better(candidate));
      near = near & (near - 1);
    }
    at += kSieved;
  }
  return best;
}

// A bit for each of the next entries that lies within reach in both coordinates. Few do, and the lanes then weigh
// theirs together.
GAINSMITH_INLINE u32 Crossing::near_entries(const Intersection& intersection, u32 first, u32 end) const {
  auto near = 0u;
  auto group = 0u;
  GAINSMITH_ROLLED
  while (group < kSieved && first + group < end) {
    for (u32 k = 0; k < kLoadsAtOnce; ++k) {
      const auto step = group + u32(k);
      const auto is_there = first + step < end;
      const Entry entry = this->index.entries[is_there ? first + step : first];
      const auto is_near = is_there & intersection.may_fit(entry.local, entry.variance, kMaxHitChi2);
      near += is_near ? 1u << step : 0u;
    }
    group += u32(kLoadsAtOnce);
  }
  return near;
}

// Adds a hit to the trail of each lane of the mask.
GAINSMITH_INLINE void append(Trail& trail, u32& length, bool mask, u32 hit) {
  trail.set(mask, length, hit);
  length += u32(mask);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
