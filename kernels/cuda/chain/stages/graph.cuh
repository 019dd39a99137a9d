// Builds the seeding's graph. Unlike the CPU, a device stores every doublet, so that each can have a thread.
#pragma once

#include "../../generated/seeding/features.cuh"
#include "../../generated/seeding/kinks.cuh"
#include "views.cuh"

namespace gainsmith::stages {

// A point with more doublets than this counts toward the limit on triplets, each time that they are tried.
constexpr u32 crowded = 256;

// Calls `visit(k)` for each `k` of a range that `passes`. It tests up to 32 before it visits any, so that the tests' loads
// overlap, and the threads of a warp make their visits together.
template <class Test, class Visit>
GAINSMITH_FN void for_each_that(u32 begin, u32 end, Test passes, Visit visit) {
  for (u32 first = begin; first < end; first += 32) {
    const u32 last = formulas::min(end - first, 32u) - 1;
    u32 passed = 0;
    for (u32 group = 0; group <= last; group += kLoadsAtOnce) {
      GAINSMITH_UNROLL
      for (u32 k = 0; k < kLoadsAtOnce; ++k) passed |= u32(passes(first + formulas::min(group + k, last))) << formulas::min(group + k, last);
    }
    for (; passed != 0; passed &= passed - 1) visit(first + lowest_bit(passed));
  }
}

GAINSMITH_FN u32 bucket_of(const seeding::Cuts& cuts, const seeding::Place& outer, float cot) {
  return interval((cot * outer.r - outer.z + cuts.max_z0) * (0.5f * device::kBuckets * recip(cuts.max_z0)), device::kBuckets);
}

// Counts a point's doublets in each bucket, takes room for them, and writes them. It finds them twice and indexes no array,
// since a GPU would keep either list in memory, whose traffic limits this stage.
struct make_doublets : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.count->pass.points; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    device::DoubletRange range = {};
    const bool is_within_limit = walk(b, index, true, [&](const device::InwardDoublet& made, u32 bucket) {
      take_place(range, bucket);
      range.inverse_length = formulas::max(range.inverse_length, made.doublet.inverse_length);
    });
    if (!is_within_limit) return;
    const u32 count = place<device::kBuckets + 1>(range.starts, b.count->pass.needed.doublets);
    b.ranges[index] = range;
    const u32 end = range.starts[device::kBuckets];
    if (count == 0 || end > b.room.doublets) return;
    walk(b, index, false, [&](const device::InwardDoublet& made, u32 bucket) {
      const u32 at = take_place(range, bucket);
      if (at < end) b.doublets[at] = made, b.doublet_nodes[at] = index;
    });
    // A compiler may round the two searches differently. A place that the second has left gets a doublet that links to none.
    const device::InwardDoublet blank = {{0, kLarge, 0}, index};
    GAINSMITH_UNROLL
    for (u32 k = 0; k < device::kBuckets; ++k) {
      GAINSMITH_ROLLED
      for (u32 at = range.starts[k]; at < b.ranges[index].starts[k + 1]; ++at) b.doublets[at] = blank, b.doublet_nodes[at] = index;
    }
  }

  // `range.starts[bucket]++`.
  GAINSMITH_FN static u32 take_place(device::DoubletRange& range, u32 bucket) {
    u32 at = 0;
    GAINSMITH_UNROLL
    for (u32 k = 0; k < device::kBuckets; ++k) at = k == bucket ? range.starts[k]++ : at;
    return at;
  }

  // Calls `visit(doublet, bucket)` for each inner partner of an outer point. It gives up, and returns false, where
  // crowded rows take the batch past its limit. `counts` says whether this walk adds to that.
  template <class Visit>
  GAINSMITH_FN static bool walk(const Batch& b, u32 index, bool counts, Visit visit) {
    const seeding::Tables tables = seeding_tables(b);
    const seeding::Grid grid = grid_around(b, index);
    const seeding::Place outer = b.places[index];
    const auto pairs = tables.layers[b.points[index].layer].pairs;
    const float phi = outer.phi();
    u32 tried = 0;
    for (u32 number = pairs[0]; number < pairs[1]; ++number) {
      const seeding::Pair pair = tables.pairs[number];
      if (!seeding::is_in_window(tables, pair, seeding::kOuter, outer)) continue;
      const seeding::Bins bins = seeding::partner_bins(tables, pair, seeding::kInner, outer, phi);
      for (u32 row = bins.rows[0]; row < bins.rows[1]; ++row) {
        const auto range = grid.range(pair.layers[seeding::kInner], row, bins);
        const u32 points = range[1] - range[0];
        if (points <= crowded) tried += points;
        else if (counts && claim(b.count->pass.doublets_tried, points) + points > kMaxDoublets) return false;
        // The pair's inner window ends where columns do, so every point of these bins lies in it.
        for_each_that(range[0], range[1], [&](u32 other) { return seeding::joins(tables, pair, outer, b.places[other]); }, [&](u32 other) {
          const auto doublet = seeding::Doublet::make(tables.cuts, outer, b.places[other]);
          visit(device::InwardDoublet{doublet, other}, bucket_of(tables.cuts, outer, doublet.cot));
        });
      }
    }
    if (counts) claim(b.count->pass.doublets_tried, tried);
    return true;
  }
};

// A doublet that has links becomes a node. Until `join_links`, a link's `next` is a doublet.
struct connect : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return doublet_count(b); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    b.doublet_nodes[index] = node_of(b, b.doublet_nodes[index], b.doublets[index].inner);
  }

  GAINSMITH_FN static u32 node_of(const Batch& b, u32 outer, u32 middle) {
    const device::DoubletRange& inward = b.ranges[middle];
    const u32 all = inward.starts[device::kBuckets] - inward.starts[0];
    if (all == 0 || outer == middle || (all > crowded && claim(b.count->pass.triplets_tried, all) + all > kMaxTriplets)) return kNone;
    const seeding::Tables tables = seeding_tables(b);
    const seeding::Point point = b.points[middle];
    const auto kinks = seeding::Kinks::make(tables.cuts, tables.layers[point.layer], b.points[outer], point);
    const float reach = kinks.cot_reach(tables.cuts, inward.inverse_length), cot = kinks.first.cot;
    const u32 end = inward.starts[bucket_of(tables.cuts, point.at, cot + reach) + 1];

    seeding::Counts counts = {};
    List<seeding::RankedLink, kMaxLinks> best;
    const u32 begin = inward.starts[bucket_of(tables.cuts, point.at, cot - reach)];
    for_each_that(begin, end, [&](u32 at) { return fabsf(b.doublets[at].doublet.cot - cot) <= reach; }, [&](u32 at) {
      const device::InwardDoublet second = b.doublets[at];
      const float chi2 = kinks.chi2(tables.cuts, second.doublet, b.places[second.inner]);
      if (chi2 < tables.cuts.max_chi2) seeding::rank_link(best, {{second.inner, at}, chi2, b.points[second.inner].hit}, counts);
    });
    if (best.is_empty()) return kNone;

    const auto links = seeding::distinct_links(tables, b.points, point, best, counts);
    counts.triplets = counts.fishbone_early;
    add_counts(b.count->seeds, counts);
    const u64 first = claim(b.count->pass.needed.links, links.len()), node = claim(b.count->pass.needed.nodes, 1);
    if (first + links.len() > b.room.links || node >= b.room.nodes) return kNone;
    for (u32 k = 0; k < links.len(); ++k) b.links[first + k] = links[k];
    b.nodes[node] = {outer, middle, u32(first), links.len()};
    b.continued[node] = {};
    return u32(node);
  }
};

struct join_links : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return node_count(b) > 0 ? u32(b.count->pass.needed.links) : 0; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const u32 next = b.links[index].next = b.doublet_nodes[b.links[index].next];
    if (next != kNone) b.continued[next][0] = 1;
    // These two follow from the room that was taken, which spares `connect` two atomic operations.
    if (index > 0) return;
    b.count->seeds.doublets += b.count->pass.needed.nodes;
    b.count->seeds.triplets += b.count->pass.needed.links;
  }
};

// Keeps the links of a node that the classifier passes. It is a stage of its own, so that every thread of a warp has work
// for the network.
struct select_links : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return node_count(b); }

  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32) {
    const seeding::Node node = b.nodes[index];
    u32 kept = 0;
    for (u32 k = 0; k < node.links; ++k) {
      const seeding::Link link = b.links[node.first_link + k];
      if (!Job::triplets::passes(seeding::triplet(seeding_tables(b), b.points, node, link, b.continued[index][0]))) continue;
      b.links[node.first_link + kept++] = link;
      if (link.next != kNone) b.continued[link.next][1] = 1;
    }
    if (kept < node.links) claim(b.count->seeds.rejected_triplets, node.links - kept);
    b.nodes[index].links = kept;
  }
};

}  // namespace gainsmith::stages
