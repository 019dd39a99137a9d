// Ambiguity resolution. Candidates bid for their hits with their scores, and each hit goes to the best. One that
// loses too many is dropped, and the others bid again. So no two tracks share a hit.
//
// Translated from tracking/formulas/src/ckf/ambiguity.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "search.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The rounds of bidding.
constexpr u32 kAmbiguityRounds = 3;

GAINSMITH_INLINE u64 bid_of(const Candidate& candidate, u32 round);
GAINSMITH_INLINE u32 hits_won(const Candidate& candidate, const u32* hits, const u64* bids, u32 round);
GAINSMITH_INLINE Track track_of(const Candidate& candidate, u32 pass, u32 first, u32 won);

// What a candidate bids for each of its hits. A later round outbids an earlier one.
GAINSMITH_INLINE u64 bid_of(const Candidate& candidate, u32 round) {
  return (u64(round + 1) << 60) | (u64(to_bits(candidate.score) >> 3) << 32) | u64(candidate.key);
}

// The number of its hits that a candidate has won in a round, or 0 if it has lost too many.
GAINSMITH_INLINE u32 hits_won(const Candidate& candidate, const u32* hits, const u64* bids, u32 round) {
  const auto bid = bid_of(candidate, round);
  auto won = 0u;
  for (u32 k = 0; k < candidate.hits; ++k) {
    won += u32(bids[hits[k]] == bid);
  }
  const auto tolerance = round == 0 ? 0.5f : 0.3f;
  return won >= 3 && float(candidate.hits - won) <= tolerance * float(candidate.hits) ? won : 0u;
}

// The track that a candidate becomes in a kind of pass. It has won so many hits, which are listed from `first` on.
GAINSMITH_INLINE Track track_of(const Candidate& candidate, u32 pass, u32 first, u32 won) {
  auto track = Track::unfitted(first, won, candidate.score, candidate.start);
  track.pass = pass;
  track.part_scores = candidate.part_scores;
  return track;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
