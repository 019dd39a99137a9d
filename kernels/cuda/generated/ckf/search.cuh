// The search. It follows an n-tuplet outward, and then comes back inward to choose the pixel hits again, now that it
// knows the momentum.
//
// A branch takes the best hit of each layer. Where another hit or a hole is nearly as good, that is tried later.
//
// Translated from tracking/formulas/src/ckf/search.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "crossing.cuh"
#include "filter.cuh"
#include "replay.cuh"
#include "route.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// A rival of a layer's best hit becomes a branch if its odds are at least this share of that one's.
constexpr float kRival = 0.02f;
// A branch ends when its score is this far below another's after as many layers.
constexpr float kBehind = 1.0f;
// It also ends after so many holes in a row.
constexpr float kMaxGap = 2.9f;
// What a branch loses by ending inside the detector.
constexpr float kEarlyEnd = 4.0f;
// The covariance grows so many times at the turn, so that the way back forgets the way out.
constexpr float kForgetting = 30.0f;
// The factor by which a hard photon is taken to raise q/p.
constexpr float kHardPhoton = 8.0f;
// The relative error of that factor.
constexpr float kHardPhotonError = 0.4f;
// What a branch loses by assuming one.
constexpr float kHardPhotonCost = 2.0f;
// The least score of a candidate.
constexpr float kMinScore = 5.0f;

struct Branch;
struct End;
struct Search;

// What an n-tuplet has become.
struct Candidate {
  // The number of its hits, or 0 if no track goes through the n-tuplet.
  u32 hits;
  // The logarithm of the odds that it is a track.
  float score;
  // The outermost hit of its n-tuplet, which is no other's.
  u32 key;
  // The start of its fit.
  Start start;
  // The modules that its search had no room for.
  u32 pruned_modules;
  // The branches that its search did not follow.
  u32 pruned_branches;
};

// A track on its way from the layer at which a search began.
struct Branch {
  Filter filter;
  Route route;
  // The layer on which it stands.
  u32 layer;
  float score;
  // The layers that it has crossed.
  u32 depth;
  // Those of them with a hit.
  u32 layers;
  u32 hits;
  // The holes since its last hit.
  float gap;
  // What it takes on its layer, if it has waited there. Otherwise this has no odds.
  HitCandidate choice;
};

// The best end of a branch so far.
struct End {
  Filter filter;
  float score;
  u32 layers;
  u32 hits;
};

// A search in one sense.
struct Search {
  // 1 outward and −1 inward.
  float sense;
  Branch branch;
  End best;
  // Whether the best end lies on the current branch, whose hits have not been saved.
  bool is_unsaved;
  Column<Branch, kMaxBranches>& waiting;
  u32 waiting_count;
  // The best score after each number of layers.
  Column<float, kComparedLayers>& records;
  u32 record_count;
  u32 pruned;

  GAINSMITH_INLINE static Search make(const Tables& tables, const Filter& filter, u32 layer, float sense, Column<Branch,
      kMaxBranches>& waiting, Column<float, kComparedLayers>& records);
  GAINSMITH_INLINE void allow_hard_photon(bool mask);
  template <class Team> GAINSMITH_INLINE void run(const Team& team, Crossing& crossing, bool open, Trails& trails,
      u32 way);
  GAINSMITH_INLINE bool advance(const Tables& tables, bool open);
  GAINSMITH_INLINE bool cross(const Crossing& crossing, bool mask, Trail& trail);
  GAINSMITH_INLINE bool keeps_up(bool mask);
  GAINSMITH_INLINE void consider_end(bool mask, float bonus);
  GAINSMITH_INLINE void save_best(bool ends, Trails& trails, u32 way);
  GAINSMITH_INLINE bool resume(bool mask);
};

template <class Team> GAINSMITH_INLINE Candidate follow(const Team& team, Crossing& crossing, const Seed& seed,
    const u32* seed_hits, bool mask, Trails& trails);
GAINSMITH_INLINE float beam_score(const Tables& tables, const Filter& filter);

// Follows the n-tuplet in each lane of the mask. `seed_hits` are those of all seeds.
template <class Team> GAINSMITH_INLINE Candidate follow(const Team& team, Crossing& crossing, const Seed& seed,
    const u32* seed_hits, bool mask, Trails& trails) {
  const auto& tables = crossing.tables;
  const auto& index = crossing.index;
  const auto zero = 0u;
  auto filter = first_guess(tables, index, seed, seed_hits, mask, trails.best[0]);
  auto lengths = array_of(seed.hits, zero);
  auto scores = filled<2>(seed.score);
  auto layers = zero;
  auto pruned_branches = zero;
  auto way = 0u;
  Column<Branch, kMaxBranches> waiting;
  Column<float, kComparedLayers> records;
  crossing.pruned = zero;
  GAINSMITH_ROLLED
  while (way < 2) {
    const auto sense = way == 0 ? 1.0f : -1.0f;
    const auto known = one_for_each_layer(team, tables, index, lengths[0], mask, trails);
    const auto edge = replay(team, crossing, filter, trails.current, known, sense, mask);
    auto search = Search::make(tables, filter, edge, sense, waiting, records);
    if (way == 0 && tables.settings.radiation > 0.0f) {
      search.allow_hard_photon(mask);
    }
    search.run(team, crossing, mask, trails, way);
    filter = search.best.filter;
    lengths[way] = search.best.hits;
    scores[way] = search.best.score;
    pruned_branches += search.pruned;
    layers += search.best.layers;
    if (way == 0) {
      // The way back begins with the hits of the way out or, if it has none, with the n-tuplet's outermost.
      const auto is_stuck = mask & (lengths[0] == 0);
      const auto outermost = outermost_hits(tables, index, seed, seed_hits, is_stuck, trails.best[0]);
      lengths[0] = is_stuck ? outermost : lengths[0];
      layers = max(layers, 1u);
      filter.widen(kForgetting);
    }
    way += 1;
  }

  const auto score = scores[0] + min(seed.score, scores[1]);
  mask &= (layers > 2) & (score > kMinScore);
  return Candidate{join_ways(trails, lengths, mask), score, seed_hits[seed.first], filter.start_of_fit(tables),
      crossing.pruned, pruned_branches};
}

GAINSMITH_INLINE Search Search::make(const Tables& tables, const Filter& filter, u32 layer, float sense, Column<Branch,
    kMaxBranches>& waiting, Column<float, kComparedLayers>& records) {
  const auto zero = 0u;
  const auto route = Route::make(tables, filter, layer, sense);
  const auto score = 0.0f;
  const auto choice = HitCandidate::none();
  return Search{sense, Branch{filter, route, layer, score, zero, zero, zero, score, choice},
      End{filter, -kEarlyEnd, zero, zero}, false, waiting, zero, records, zero, zero};
}

// Adds a branch on which an electron has just lost most of its energy, which is too rare for the filter's noise.
GAINSMITH_INLINE void Search::allow_hard_photon(bool mask) {
  auto radiated = this->branch;
  radiated.filter.qop *= kHardPhoton;
  radiated.filter.add_noise(0.0f, square(radiated.filter.qop * kHardPhotonError));
  radiated.score -= kHardPhotonCost;
  this->waiting.set(mask, this->waiting_count, radiated);
  this->waiting_count += u32(mask);
}

// Follows every branch, and leaves the best one's hits in the trail of this way.
template <class Team> GAINSMITH_INLINE void Search::run(const Team& team, Crossing& crossing, bool open, Trails& trails,
    u32 way) {
  auto steps = 0u;
  GAINSMITH_ROLLED
  while (open) {
    const auto on_layer = this->advance(crossing.tables, open);
    auto goes_on = on_layer;
    if (on_layer) {
      const Layer layer = crossing.tables.layers[this->branch.layer];
      crossing.enter(team, this->branch.filter, layer, this->sense, on_layer);
      const auto crosses = on_layer & (crossing.chance > 0.0f);
      if (crosses) {
        goes_on &= (!crosses) | this->cross(crossing, crosses, trails.current);
      }
      this->branch.choice.odds = 0.0f;
    }
    steps += 1;
    const auto ends = open & (!goes_on);
    if (ends) {
      this->save_best(ends, trails, way);
      open = goes_on | this->resume(ends & (steps < kMaxCrossings));
    }
  }
  this->pruned += this->waiting_count;
}

// Takes each branch to its next layer, unless it has waited on one. Returns whether it stands on a layer.
GAINSMITH_INLINE bool Search::advance(const Tables& tables, bool open) {
  auto on_layer = open & (this->branch.choice.odds > 0.0f);
  const auto leg = this->branch.route.next(tables, this->branch.filter, this->sense, open & (!on_layer));
  if (leg.layer < kNone) {
    const Layer layer = tables.layers[leg.layer];
    Filter moved = this->branch.filter;
    const auto arrives = (leg.layer < kNone) & moved.propagate_to(tables, layer, leg.arc);
    this->branch.filter = arrives ? moved : this->branch.filter;
    this->branch.layer = arrives ? leg.layer : this->branch.layer;
    on_layer |= arrives;
  }
  const auto leaves = open & (!on_layer);
  if (leaves) {
    const auto bonus = this->sense < 0.0f ? beam_score(tables, this->branch.filter) : 0.0f;
    this->consider_end(leaves, bonus);
  }
  return on_layer;
}

// Takes hits or a hole on the layer that has been entered. Returns whether the branch is worth going on with.
GAINSMITH_INLINE bool Search::cross(const Crossing& crossing, bool mask, Trail& trail) {
  const auto has_waited = this->branch.choice.odds > 0.0f;
  const auto choice = has_waited ? this->branch.choice : crossing.best;
  const auto has_hit = mask & (choice.hit < kNone);
  auto arrival = this->branch;
  const auto taken = crossing.take(this->branch.filter, choice, has_hit, trail, this->branch.hits);
  this->branch.score += mask ? ln(has_hit ? taken.odds : choice.odds) : 0.0f;
  this->branch.gap = has_hit ? 0.0f : this->branch.gap + crossing.chance;
  this->branch.layers += u32(has_hit);
  this->branch.hits = taken.hits;
  this->consider_end(has_hit, -kEarlyEnd);

  const auto forks = has_hit & (!has_waited) & (taken.rival.odds > kRival * choice.odds);
  const auto has_room = this->waiting_count < u32(kMaxBranches);
  arrival.choice = taken.rival;
  this->waiting.set(forks & has_room, this->waiting_count, arrival);
  this->waiting_count += u32(forks & has_room);
  this->pruned += u32(forks & (!has_room));

  auto scattered = this->branch.filter;
  scattered.cross(crossing.material, this->sense);
  this->branch.filter = mask ? scattered : this->branch.filter;
  const auto keeps_up = this->keeps_up(mask);
  this->branch.depth += u32(mask);
  return (has_waited | keeps_up) & (this->branch.gap < kMaxGap);
}

// Whether the branch is not too far behind the best that crossed as many layers.
GAINSMITH_INLINE bool Search::keeps_up(bool mask) {
  const auto depth = this->branch.depth;
  auto record = this->branch.score;
  const auto is_compared = mask & (depth < u32(kComparedLayers));
  const auto has_record = is_compared & (depth < this->record_count);
  if (has_record) {
    record = has_record ? max(record, this->records.get(has_record, depth)) : record;
  }
  this->records.set(is_compared, depth, record);
  this->record_count += u32(is_compared & (!has_record));
  return this->branch.score > record - kBehind;
}

GAINSMITH_INLINE void Search::consider_end(bool mask, float bonus) {
  const auto filter = this->branch.filter;
  const auto score = this->branch.score;
  const auto layers = this->branch.layers;
  const auto hits = this->branch.hits;
  const auto is_best = mask & (score + bonus > this->best.score);
  this->best = is_best ? End{filter, score + bonus, layers, hits} : this->best;
  this->is_unsaved |= is_best;
}

// Saves the hits of the best end, where it lies on a branch that has ended.
GAINSMITH_INLINE void Search::save_best(bool ends, Trails& trails, u32 way) {
  const auto saves = ends & this->is_unsaved;
  auto k = 0u;
  GAINSMITH_ROLLED
  while (saves & (this->best.hits > k)) {
    trails.best[way].put(saves, k, trails.current.at(k));
    k += 1;
  }
  this->is_unsaved &= !ends;
}

// Takes up the last branch that waits, in the lanes of the mask. Returns where there was one.
GAINSMITH_INLINE bool Search::resume(bool mask) {
  const auto resumes = mask & (this->waiting_count > 0);
  if (resumes) {
    this->waiting_count -= u32(resumes);
    this->branch = resumes ? this->waiting.get(resumes, this->waiting_count) : this->branch;
  }
  return resumes;
}

// What a branch gains or loses by where it passes the beam.
GAINSMITH_INLINE float beam_score(const Tables& tables, const Filter& filter) {
  const auto& settings = tables.settings;
  auto there = filter;
  const auto d0 = there.approach(settings.beam);
  const auto weight = recip(there.row(kLeft)[kLeft] + settings.beam_variance);
  const auto prompt = sqrt(1.0f + weight * settings.d0_variance) * student(square(d0) * weight);
  return ln(prompt * (1.0f - settings.displaced) + settings.displaced);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
