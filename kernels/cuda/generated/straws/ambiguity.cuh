// Ambiguity resolution. Lines, and later tracks, bid for their hits with their scores.
//
// Translated from tracking/formulas/src/straws/ambiguity.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "lines.cuh"
#include "sweep.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

GAINSMITH_INLINE u32 bid_of(float score, u32 anchor);
GAINSMITH_INLINE bool line_stays(const Line& line, u32 bid, const u32* bids);
GAINSMITH_INLINE u32 hits_won(const Settings& settings, const Candidate& candidate, u32 bid, const u32* bids);

// The score in sixteenths, and below it the hit that the bidder began with, so that no two bids are equal.
GAINSMITH_INLINE u32 bid_of(float score, u32 anchor) {
  return (u32(clamp(16.0f * score, 1.0f, 65535.0f)) << 16) | anchor;
}

// Whether a line with this bid has won more than half of its hits.
GAINSMITH_INLINE bool line_stays(const Line& line, u32 bid, const u32* bids) {
  auto all = 0u;
  auto won = 0u;
  for (const auto& hit : line.hits) {
    if (hit != kNoHit) {
      all += 1;
      won += u32(bids[hit] == bid);
    }
  }
  return 2 * won > all;
}

// The number of its hits that a candidate with this bid has won, or 0 if those are too few for a track.
GAINSMITH_INLINE u32 hits_won(const Settings& settings, const Candidate& candidate, u32 bid, const u32* bids) {
  auto won = 0u;
  for (u32 k = 0; k < candidate.count; ++k) {
    won += u32(bids[candidate.hits[k] / 2] == bid);
  }
  return won >= settings.fewest && 2 * won > candidate.count ? won : 0u;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
