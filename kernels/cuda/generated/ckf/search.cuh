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
#include "looper.cuh"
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
// The covariance grows so many times at the turn, so that the way back forgets the way out.
constexpr float kForgetting = 30.0f;
// The factor by which a hard photon is taken to raise q/p.
constexpr float kHardPhoton = 8.0f;
// The relative error of that factor.
constexpr float kHardPhotonError = 0.4f;
// What a branch loses by assuming one.
constexpr float kHardPhotonCost = 2.0f;
// A layer lies inside an n-tuplet's innermost hit if the track meets it this much nearer to the z axis.
constexpr float kInside = 0.9f;
// A looper's later turns are believed from this score on.
constexpr float kMinLooperScore = 3.0f;
// A looper's branch ends when its score is this far below that of the best end so far.
constexpr float kMaxLooperFall = 9.0f;
// A looper is vague on a layer whose best hit has less than these odds.
constexpr float kVague = 5.0f;
// It then tries each hit whose odds are at least this share of the best's.
constexpr float kVagueRival = 0.2f;
// The way outward from an n-tuplet.
constexpr u32 kOut = 0;
// The way inward from the end of that.
constexpr u32 kBack = 1;
// The way of a looper, on from the end of its way out.
constexpr u32 kOn = 2;

struct Branch;
struct End;
struct Search;

// What an n-tuplet has become.
struct Candidate {
  // The number of its hits, or 0 if no track goes through the n-tuplet.
  u32 hits;
  // The logarithm of the odds that it is a track.
  float score;
  // The scores of its n-tuplet and of its way back.
  Array<float, 2> part_scores;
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
  // The part of the score from the layers inside its n-tuplet.
  float inner_score;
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
  float inner_score;
  u32 layers;
  u32 hits;
};

// A search in one sense.
struct Search {
  u32 way;
  // 1 along the track and −1 against it.
  float sense;
  // The square of the radius inside which its n-tuplet has no hit.
  float inner_edge;
  // What a branch loses by ending inside the detector.
  float early_end;
  // How far a branch may fall below the best end.
  float max_fall;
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

  GAINSMITH_INLINE static Search make(const Tables& tables, const Filter& filter, u32 layer, u32 way, Column<Branch,
      kMaxBranches>& waiting, Column<float, kComparedLayers>& records);
  GAINSMITH_INLINE void allow_hard_photon(bool mask);
  template <class Team> GAINSMITH_INLINE void run(const Team& team, Crossing& crossing, bool open, Trails& trails);
  GAINSMITH_INLINE bool advance(const Tables& tables, bool open);
  GAINSMITH_INLINE bool cross(const Crossing& crossing, bool mask, Trail& trail);
  GAINSMITH_INLINE bool keeps_up(bool mask);
  GAINSMITH_INLINE void consider_end(bool mask, float bonus);
  GAINSMITH_INLINE void save_best(bool ends, Trails& trails);
  GAINSMITH_INLINE bool resume(bool mask);
};

template <class Team> GAINSMITH_INLINE Candidate follow(const Team& team, Crossing& crossing, const Seed& seed,
    const u32* seed_hits, bool mask, Trails& trails);
template <class Team> GAINSMITH_INLINE Candidate follow_looper(const Team& team, Crossing& crossing, const Track& track,
    const u32* track_hits, bool mask, Trails& trails);
GAINSMITH_INLINE float sense_of(u32 way);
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
  auto inner_score = 0.0f;
  auto way = kOut;
  const auto inner_edge = square(filter.position.xy().norm() * kInside);
  Column<Branch, kMaxBranches> waiting;
  Column<float, kComparedLayers> records;
  crossing.pruned = zero;
  GAINSMITH_ROLLED
  while (way <= kBack) {
    const auto known = one_for_each_layer(team, tables, index, lengths[0], mask, trails);
    const auto edge = replay(team, crossing, filter, trails.current, known, sense_of(way), mask);
    auto search = Search::make(tables, filter, edge, way, waiting, records);
    search.inner_edge = inner_edge;
    if (way == kOut && tables.settings.radiation > 0.0f) {
      search.allow_hard_photon(mask);
    }
    search.run(team, crossing, mask, trails);
    filter = search.best.filter;
    lengths[way] = search.best.hits;
    scores[way] = search.best.score;
    inner_score = search.best.inner_score;
    pruned_branches += search.pruned;
    layers += search.best.layers;
    if (way == kOut) {
      // The way back begins with the hits of the way out or, if it has none, with the n-tuplet's outermost.
      const auto is_stuck = mask & (lengths[0] == 0);
      const auto outermost = outermost_hits(tables, index, seed, seed_hits, is_stuck, trails.best[0]);
      lengths[0] = is_stuck ? outermost : lengths[0];
      layers = max(layers, 1u);
      filter.widen(kForgetting);
    }
    way += 1;
  }

  // The way back knows the n-tuplet's hits already, so on their layers it counts for no more than the n-tuplet.
  const auto score = scores[0] + min(seed.score, scores[1] - inner_score) + inner_score;
  mask &= (layers > 2) & (score > tables.settings.pass.min_score);
  return Candidate{join_ways(trails, lengths, mask), score, array_of(seed.score, scores[1]), seed_hits[seed.first],
      filter.start_of_fit(tables), crossing.pruned, pruned_branches};
}

// Follows the track in each lane of the mask on from its last hit. The candidate has only the hits that it gains.
template <class Team> GAINSMITH_INLINE Candidate follow_looper(const Team& team, Crossing& crossing, const Track& track,
    const u32* track_hits, bool mask, Trails& trails) {
  const auto& tables = crossing.tables;
  const auto start = track.start();
  auto k = 0u;
  GAINSMITH_ROLLED
  while (mask & (track.hits > k)) {
    trails.current.put(mask, k, track_hits[track.first + k]);
    k += 1;
  }
  auto filter = Filter::of_start(tables, start);
  const auto edge = replay(team, crossing, filter, trails.current, track.hits, 1.0f, mask);

  Column<Branch, kMaxBranches> waiting;
  Column<float, kComparedLayers> records;
  auto search = Search::make(tables, filter, edge, kOn, waiting, records);
  crossing.pruned = 0;
  search.run(team, crossing, mask, trails);
  const auto hits = join_ways(trails, array_of(search.best.hits, 0u), mask);
  return Candidate{without_repeats(trails.current, hits), search.best.score, track.part_scores, track_hits[track.first],
      start, crossing.pruned, search.pruned};
}

// 1 for a way along the track, and −1 for one against it.
GAINSMITH_INLINE float sense_of(u32 way) {
  return way == kBack ? -1.0f : 1.0f;
}

GAINSMITH_INLINE Search Search::make(const Tables& tables, const Filter& filter, u32 layer, u32 way, Column<Branch,
    kMaxBranches>& waiting, Column<float, kComparedLayers>& records) {
  const auto sense = sense_of(way);
  const auto zero = 0u;
  const auto route = Route::make(tables, filter, layer, sense);
  const auto score = 0.0f;
  const auto choice = HitCandidate::none();
  const auto& pass = tables.settings.pass;
  auto early_end = way == kBack ? pass.late_start : pass.early_end;
  auto max_fall = pass.max_fall;
  auto least = -early_end;
  if (way == kOn) {
    early_end = 0.0f;
    max_fall = kMaxLooperFall;
    least = kMinLooperScore;
  }
  return Search{way, sense, score, early_end, max_fall, Branch{filter, route, layer, score, score, zero, zero, zero,
      score, choice}, End{filter, least, score, zero, zero}, false, waiting, zero, records, zero, zero};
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

// Follows every branch, and leaves the best one's hits in the trail of its sense.
template <class Team> GAINSMITH_INLINE void Search::run(const Team& team, Crossing& crossing, bool open, Trails&
    trails) {
  auto steps = 0u;
  GAINSMITH_ROLLED
  while (open) {
    const auto may_go_on = this->way != kOn || steps < kMaxLooperCrossings;
    const auto on_layer = this->advance(crossing.tables, open & may_go_on);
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
      this->save_best(ends, trails);
      open = goes_on | this->resume(ends & (steps < kMaxCrossings));
    }
  }
  this->pruned += this->waiting_count;
}

// Takes each branch to its next layer, unless it has waited on one. Returns whether it stands on a layer.
GAINSMITH_INLINE bool Search::advance(const Tables& tables, bool open) {
  auto on_layer = open & (this->branch.choice.odds > 0.0f);
  if (this->way == kOn) {
    const auto moves = open & (!on_layer);
    const auto layer = to_next_layer(tables, this->branch.filter, this->branch.layer, moves);
    this->branch.layer = layer < kNone ? layer : this->branch.layer;
    return on_layer | (layer < kNone);
  }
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
  const auto gain = mask ? ln(has_hit ? taken.odds : choice.odds) : 0.0f;
  const auto place = this->branch.filter.position.xy();
  this->branch.score += gain;
  this->branch.inner_score += place.dot(place) < this->inner_edge ? gain : 0.0f;
  // Wherever a looper is vague, it finds hits by chance.
  const auto is_telling = has_hit & ((this->way != kOn) | (gain > 0.0f));
  this->branch.gap = is_telling ? 0.0f : this->branch.gap + crossing.chance;
  this->branch.layers += u32(has_hit);
  this->branch.hits = taken.hits;
  this->consider_end(has_hit, -this->early_end);

  auto forks = has_hit & (!has_waited) & (taken.rival.odds > kRival * choice.odds);
  arrival.choice = taken.rival;
  if (this->way == kOn) {
    // After half a turn a track is known to centimetres, and any of several hits may be its own.
    const auto is_vague = has_hit & (crossing.best.odds < kVague);
    arrival.choice = is_vague ? crossing.next_best(choice) : arrival.choice;
    forks &= !is_vague;
    forks |= is_vague & (arrival.choice.odds > kVagueRival * crossing.best.odds);
  }
  const auto has_room = this->waiting_count < u32(kMaxBranches);
  this->waiting.set(forks & has_room, this->waiting_count, arrival);
  this->waiting_count += u32(forks & has_room);
  this->pruned += u32(forks & (!has_room));

  auto scattered = this->branch.filter;
  scattered.cross(crossing.material, this->sense);
  this->branch.filter = mask ? scattered : this->branch.filter;
  const auto keeps_up = this->keeps_up(mask);
  this->branch.depth += u32(mask);
  return (has_waited | keeps_up) & (this->branch.gap < kMaxGap) &
      (this->branch.score > this->best.score - this->max_fall);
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
  const auto inner_score = this->branch.inner_score;
  const auto layers = this->branch.layers;
  const auto hits = this->branch.hits;
  const auto is_best = mask & (score + bonus > this->best.score);
  this->best = is_best ? End{filter, score + bonus, inner_score, layers, hits} : this->best;
  this->is_unsaved |= is_best;
}

// Saves the hits of the best end, where it lies on a branch that has ended.
GAINSMITH_INLINE void Search::save_best(bool ends, Trails& trails) {
  const auto saves = ends & this->is_unsaved;
  auto k = 0u;
  GAINSMITH_ROLLED
  while (saves & (this->best.hits > k)) {
    trails.best[this->way == kBack].put(saves, k, trails.current.at(k));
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
  const auto& pass = tables.settings.pass;
  auto there = filter;
  const auto d0 = there.approach(tables.settings.beam);
  const auto weight = recip(there.row(kLeft)[kLeft] + pass.prompt_variance);
  const auto prompt = sqrt(1.0f + weight * pass.d0_variance) * student(square(d0) * weight);
  return ln(prompt * (1.0f - pass.displaced) + pass.displaced);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
