// Removal of duplicates and of shared hits. N-tuplets bid for their hits with their scores, and one that wins all
// its hits is kept. The others search again among the hits that are left.
#pragma once

#include "search.cuh"

namespace gainsmith::find {

// Most doublets sit out the first round, so that it is won only by a score this far above the least.
constexpr float sure = 8.0f;

// A later round outbids an earlier one, and the hits themselves settle a tie. 0 is no bid.
GAINSMITH_FN u64 bid_of(const event& e, const root& r, u32 round) {
  const float surplus = r.best.score - e.detector.cuts.min_score;
  if (r.is_out || r.best.layers == 0 || !(round > 0 || surplus > sure)) return 0;
  const u32 tie = e.points[e.nodes[r.doublet].outer].hit * 0x9e3779b1u ^ e.points[e.doublets[r.doublet].inner].hit;
  return u64{round} << 60 | u64{bits_of(surplus) >> 3} << 32 | tie;
}

// Keeps a root's path if none of its hits has been taken since it was found, or else searches. Then bids.
struct propose {
  GAINSMITH_FN static u32 size(const event& e) { return e.root_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32 round) {
    root& r = e.roots[index];
    counts& made = e.count->made;
    if (index == 0) made.triplets = e.count->links() + made.fishbone_early;
    if (r.is_out || (round == 0 && e.nodes[r.doublet].is_continued)) return;
    if (e.taken[e.nodes[r.doublet].outer] || e.taken[e.doublets[r.doublet].inner]) {
      if (r.best.layers > 0) atomic_add<u64>(made.duplicates, 1);
      r.is_out = 1;
      return;
    }
    u32 taken = 0;
    walk(e, r, [&](u32 point, const doublet&) { taken += e.taken[point]; });
    if (r.best.layers == 0 || taken != r.best.shared) {
      if (r.best.layers > 0) atomic_add<u64>(made.shared_hits, 1);
      r.best = search(e, r.doublet);
      r.is_out = r.best.layers == 0;
      if (!r.is_out) atomic_add<u64>(made.ntuplets, 1);
    }
    if (const u64 bid = bid_of(e, r, round)) {
      walk(e, r, [&](u32 point, const doublet&) {
        if (!e.taken[point]) atomic_max(e.bids[point], bid);
      });
    }
  }
};

// Writes out a root that has won, with its twins, unless the classifier drops it. Nothing in this stage reads which
// hits are taken: a hit that was taken before this round has no bid of it.
template <class Model>
struct settle {
  GAINSMITH_FN static u32 size(const event& e) { return e.root_count(); }

  GAINSMITH_FN static void run(const event& e, u32 index, u32 round) {
    root& r = e.roots[index];
    const u64 bid = bid_of(e, r, round);
    if (bid == 0) return;
    u32 won = 0;
    walk(e, r, [&](u32 point, const doublet&) { won += e.bids[point] == bid; });
    if (won + r.best.shared < r.best.layers) {
      if (round + 1 == rounds) atomic_add<u64>(e.count->made.undecided, 1);
      return;
    }
    u32 points[max_path * (max_twins + 1)], count = 0;
    [[maybe_unused]] u32 before = 0, innermost = 0;
    [[maybe_unused]] doublet last = {};
    walk(e, r, [&](u32 point, const doublet& d) {
      count += gather_twins(e, d, point, points + count);
      before = innermost, innermost = point, last = d;
    });
    const u32 layers = r.best.layers, twins = count - layers;
    atomic_add<u64>(e.count->made.fishbone_late, twins);
    for (u32 k = 0; k < count; ++k) e.taken[points[k]] = 1;
    r.is_out = 1;
    if constexpr (selects<Model>) {
      const doublet first = e.doublets[r.doublet];
      const point& outer = e.points[points[0]];
      const ends both = {outer, e.points[first.inner], e.points[before], e.points[innermost], first, last};
      if (!passes<Model>(e.detector, both, fminf(r.best.score, 20.0f), layers < 7 ? layers : 7, twins < 5 ? twins : 5,
                         r.best.shared, holes_of(e.detector, outer, first.cot, layers), rough_log(outer.r))) {
        atomic_add<u64>(e.count->made.rejected_ntuplets, 1);
        return;
      }
    }
    u32* out = e.found + atomic_add<u64>(e.count->words, count + 2);
    e.ntuplets[atomic_add<u64>(e.count->made.tracks, 1)] = static_cast<u32>(out - e.found);
    out[0] = count, out[1] = bits_of(r.best.score);
    for (u32 k = 0; k < count; ++k) out[2 + k] = e.points[points[k]].hit;
  }
};

}  // namespace gainsmith::find
