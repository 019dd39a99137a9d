// Ambiguity resolution. Candidates bid for their hits with their scores, and each hit goes to the best. One that
// loses too many is dropped, and the others bid again. So no two tracks share a hit.
#pragma once

#include "event.cuh"

namespace gainsmith::follow {

constexpr u32 rounds = 3;

GAINSMITH_FN float not_a_number() { return find::float_of(0x7fc00000); }

// A later round outbids an earlier one.
GAINSMITH_FN u64 bid_of(const candidate& c, u32 round) {
  return u64{round + 1} << 60 | u64{bits_of(c.score) >> 3} << 32 | c.key;
}

struct bid {
  GAINSMITH_FN static u32 size(const event& e) { return e.candidate_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32 round) {
    const candidate& c = e.candidates[index];
    for (u32 k = 0; k < c.count; ++k) atomic_max(e.bids[c.hits[k]], bid_of(c, round));
  }
};

// In the last round a candidate that stays becomes a track, with the hits that it has won.
struct judge {
  GAINSMITH_FN static u32 size(const event& e) { return e.candidate_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32 round) {
    candidate& c = e.candidates[index];
    const auto has_won = [&](u32 k) { return e.bids[c.hits[k]] == bid_of(c, round); };
    u32 won = 0;
    for (u32 k = 0; k < c.count; ++k) won += has_won(k);
    if (won < 3 || c.count - won > (round == 0 ? 0.5f : 0.3f) * c.count) c.count = 0;
    if (c.count == 0 || round + 1 < rounds) return;

    counts& made = e.count->made;
    atomic_add<u64>(made.lost_hits, c.count - won);
    track own = {static_cast<u32>(atomic_add<u64>(made.track_hits, won)), 0, c.score, not_a_number(), 0, {}, {}};
    for (u32 k = 0; k < c.count; ++k) {
      if (has_won(k)) e.track_hits[own.first + own.hits++] = c.hits[k];
    }
    for (int k = 0; k < 5; ++k) own.perigee[k] = c.seed[k], own.covariance[fit::triangle(k, k)] = c.variances[k];
    e.tracks[atomic_add<u64>(made.tracks, 1)] = own;
  }
};

}  // namespace gainsmith::follow
