// The vertices of some tracks. It begins with too many, and takes away those that the likelihood does not need.
//
// Translated from tracking/formulas/src/vertices/mixture.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../math.cuh"
#include "approach.cuh"

namespace gainsmith::formulas::vertices {
GAINSMITH_FORMULAS_BEGIN

// The likelihood of a track that belongs to no vertex, in 1/mm.
constexpr float kBackground = 0.05f;
// A track begins a vertex if its error in z is under this many mm, and no vertex lies within `APART` of its errors.
constexpr float kMaxSeedError = 0.2f;
// See `MAX_SEED_ERROR`.
constexpr float kApart = 2.0f;
// The tracks that a new vertex is taken to have.
constexpr float kFirstWeight = 3.0f;
// A vertex stays if it adds this much to the logarithm of the likelihood.
constexpr float kPenalty = 3.0f;
// The most rounds in which vertices are dropped or merged.
constexpr u32 kRounds = 8;
// The least that a product of likelihoods may become.
constexpr float kSmall = 1e-30f;

struct Mixture;

// A vertex along the beam.
struct Peak {
  // Its place.
  float z;
  // The number of tracks that it explains.
  float weight;
};

// Some tracks and their vertices.
struct Mixture {
  // The tracks of a batch.
  const Approach* all;
  // The positions of this member's own among them, the most precise first.
  List<u32, kMaxSlabTracks> tracks;
  // The vertices.
  List<Peak, kMaxVertexSeeds> peaks;

  template <class Team> GAINSMITH_INLINE u32 fit(const Team& team);
  GAINSMITH_INLINE float density(const Approach& track, Array<float, kMaxVertexSeeds>& parts) const;
  template <class Team> GAINSMITH_INLINE u32 seed(const Team& team);
  GAINSMITH_INLINE bool is_seed(u32 at) const;
  template <class Team> GAINSMITH_INLINE void refine(const Team& team, u32 steps);
  template <class Team> GAINSMITH_INLINE bool simplify(const Team& team);
  GAINSMITH_INLINE Peak merged(u32 k) const;
  GAINSMITH_INLINE void sort();
};

GAINSMITH_INLINE bool precedes(Array<float, 2> one, Array<float, 2> other);
template <class Team> GAINSMITH_INLINE float total(const Team& team, float value);

// Finds the vertices. Returns the number of seeds that had no room.
template <class Team> GAINSMITH_INLINE u32 Mixture::fit(const Team& team) {
  const auto pruned = this->seed(team);
  this->refine(team, 4u);
  auto round = 0u;
  GAINSMITH_ROLLED
  while (round < kRounds && this->simplify(team)) {
    this->refine(team, 2u);
    round += 1;
  }
  this->refine(team, 3u);
  return pruned;
}

// A track's likelihood under all vertices and the background. It notes that under each vertex.
GAINSMITH_INLINE float Mixture::density(const Approach& track, Array<float, kMaxVertexSeeds>& parts) const {
  auto sum = kBackground;
  for (u32 k = 0; k < this->peaks.len(); ++k) {
    parts[k] = track.likelihood(this->peaks[k].z) * this->peaks[k].weight;
    sum += parts[k];
  }
  return sum;
}

// Goes through the team's tracks from the most precise down, and begins a vertex at each that is far from all.
template <class Team> GAINSMITH_INLINE u32 Mixture::seed(const Team& team) {
  auto at = 0u;
  for (;;) {
    GAINSMITH_ROLLED
    while (at < this->tracks.len() && !this->is_seed(at)) {
      at += 1;
    }
    if (this->peaks.is_full()) {
      break;
    }
    auto precision = 0.0f;
    auto z = 0.0f;
    auto step = 1u;
    if (at < this->tracks.len()) {
      precision = this->all[this->tracks[at]].precision;
      z = this->all[this->tracks[at]].z;
    }
    GAINSMITH_ROLLED
    while (step < team.size()) {
      const auto other_precision = team.share(precision, team.rank() ^ step);
      const auto other_z = team.share(z, team.rank() ^ step);
      if (precedes(array_of(other_precision, other_z), array_of(precision, z))) {
        precision = other_precision;
        z = other_z;
      }
      step *= 2;
    }
    if (precision == 0.0f) {
      break;
    }
    this->peaks.push(Peak{z, kFirstWeight});
  }
  auto pruned = 0.0f;
  for (u32 rest = at; rest < this->tracks.len(); ++rest) {
    pruned += this->is_seed(rest) ? 1.0f : 0.0f;
  }
  return u32(total(team, pruned));
}

GAINSMITH_INLINE bool Mixture::is_seed(u32 at) const {
  const auto& track = this->all[this->tracks[at]];
  auto is_new = track.precision * kMaxSeedError > 1.0f;
  for (u32 k = 0; k < this->peaks.len(); ++k) {
    is_new &= abs(this->peaks[k].z - track.z) * track.precision > kApart;
  }
  return is_new;
}

// Takes so many steps of expectation and maximisation.
template <class Team> GAINSMITH_INLINE void Mixture::refine(const Team& team, u32 steps) {
  GAINSMITH_ROLLED
  while (steps > 0) {
    auto parts = filled<kMaxVertexSeeds>(0.0f);
    auto weights = parts;
    auto informations = parts;
    auto gradients = parts;
    for (u32 at = 0; at < this->tracks.len(); ++at) {
      const auto track = this->all[this->tracks[at]];
      const auto scale = recip(this->density(track, parts));
      for (u32 k = 0; k < this->peaks.len(); ++k) {
        const auto share = parts[k] * scale;
        const auto z = this->peaks[k].z;
        const auto information = share * track.nearness(z) * square(track.precision);
        weights[k] += share;
        informations[k] += information;
        gradients[k] += information * (track.z - z);
      }
    }
    for (u32 k = 0; k < this->peaks.len(); ++k) {
      this->peaks[k].z += total(team, gradients[k]) * recip(total(team, informations[k]) + kSmall);
      this->peaks[k].weight = total(team, weights[k]);
    }
    steps -= 1;
  }
}

// Drops each vertex, or merges it with the next, if that loses little and less than it would for its neighbours.
// Returns whether any has gone.
template <class Team> GAINSMITH_INLINE bool Mixture::simplify(const Team& team) {
  this->sort();
  const auto count = this->peaks.len();
  // These are the factors by which the likelihood would change.
  auto parts = filled<kMaxVertexSeeds>(1.0f);
  auto if_dropped = parts;
  auto if_merged = parts;
  for (u32 at = 0; at < this->tracks.len(); ++at) {
    const auto track = this->all[this->tracks[at]];
    const auto scale = recip(this->density(track, parts));
    for (u32 k = 0; k < count; ++k) {
      if_dropped[k] = max(if_dropped[k] * (1.0f - parts[k] * scale), kSmall);
      if (k + 1 < count) {
        const auto both = this->merged(k);
        const auto change = track.likelihood(both.z) * both.weight - parts[k] - parts[k + 1];
        if_merged[k] = clamp(if_merged[k] * (1.0f + change * scale), kSmall, kLarge);
      }
    }
  }

  auto losses = parts;
  auto merges = filled<kMaxVertexSeeds>(false);
  for (u32 k = 0; k < count; ++k) {
    // A product that has reached its floor is only known to be too small.
    const auto dropped = if_dropped[k] > kSmall ? -ln(if_dropped[k]) : kLarge;
    const auto dropping = total(team, dropped) - this->peaks[k].weight;
    const auto merging = total(team, k + 1 < count ? -ln(if_merged[k]) : kLarge);
    losses[k] = min(dropping, merging);
    merges[k] = merging < dropping;
  }
  auto k = 0u;
  auto kept = 0u;
  GAINSMITH_ROLLED
  while (k < count) {
    const auto is_least = (k == 0 || losses[k] < losses[k - 1]) && (k + 1 == count || losses[k] <= losses[k + 1]);
    const auto goes = is_least & (losses[k] < kPenalty);
    const auto joins = goes & merges[k];
    this->peaks[kept] = joins ? this->merged(k) : this->peaks[k];
    kept += joins | (!goes);
    k += 1 + joins;
  }
  GAINSMITH_ROLLED
  while (this->peaks.len() > kept) {
    this->peaks.pop();
  }
  return kept < count;
}

// A vertex and the next as one.
GAINSMITH_INLINE Peak Mixture::merged(u32 k) const {
  const auto first = this->peaks[k];
  const auto second = this->peaks[k + 1];
  const auto weight = first.weight + second.weight + kSmall;
  return Peak{first.z + (second.z - first.z) * second.weight * recip(weight), weight};
}

// Sorts the vertices by z.
GAINSMITH_INLINE void Mixture::sort() {
  for (u32 k = 0; k < this->peaks.len(); ++k) {
    const auto peak = this->peaks[k];
    auto at = k;
    GAINSMITH_ROLLED
    while (at > 0 && this->peaks[at - 1].z > peak.z) {
      this->peaks[at] = this->peaks[at - 1];
      at -= 1;
    }
    this->peaks[at] = peak;
  }
}

// Whether a track of this precision and z comes before another, in an order that does not depend on a batch's.
GAINSMITH_INLINE bool precedes(Array<float, 2> one, Array<float, 2> other) {
  return (one[0] > other[0]) | ((one[0] == other[0]) & (one[1] < other[1]));
}

// The sum over a team's members, which has the same bits for each.
template <class Team> GAINSMITH_INLINE float total(const Team& team, float value) {
  auto step = 1u;
  GAINSMITH_ROLLED
  while (step < team.size()) {
    value += team.share(value, team.rank() ^ step);
    step *= 2;
  }
  return value;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::vertices
