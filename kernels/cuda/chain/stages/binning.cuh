// Sorts the hits that no track has yet into the stripes of their modules, and the pass's points into the seeding's bins.
#pragma once

#include "views.cuh"

namespace gainsmith::stages {

// The event of a hit.
GAINSMITH_FN u32 event_of(const Batch& b, u32 hit) {
  u32 event = 0;
  for (u32 left = b.events, half; (half = left / 2) > 0; left -= half) event += b.starts[event + half] <= hit ? half : 0;
  return event;
}

struct widen_hits : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.hit_count; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const Hit hit = b.hits[index];
    if (hit.module != kNone) b.hits[index] = b.detector.conditions[hit.module].widen(hit);
  }
};

struct clear_bins : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) {
    return formulas::max(b.row_count() * seeding::kRowStarts, b.module_count() * ckf::kModuleStarts);
  }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    if (index < b.row_count() * seeding::kRowStarts) b.bin_starts[index] = 0;
    if (index < b.module_count() * ckf::kModuleStarts) b.module_starts[index] = 0;
    if (index < b.sector_count()) b.sectors[index] = 0;
    if (index < b.module_count()) b.occupancies[index] = {};
    if (index > 0) return;
    if (b.step == 0) *b.count = {};
    b.count->end_pass();
    // Only a search for loopers bins no layer.
    if (b.row_count() == 0) b.count->looper_rows = {b.count->looper_rows[1], track_count(b)};
  }
};

// A hit on no module is passed over.
struct count_hits : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.hit_count; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const Hit hit = b.hits[index];
    device::Ranks ranks = {kNone, 0, kNone, 0};
    if (b.step == 0) b.used[index] = 0;
    if (hit.module != kNone && (b.step == 0 || !b.used[index])) {
      const u32 event = event_of(b, index), module = event * b.detector.settings.modules + hit.module;
      const Edges edges = b.detector.edges[hit.module];
      ranks.stripe = module * ckf::kModuleStarts + ckf::stripe_of(edges, ckf::across_stripes(edges, hit.local));
      ranks.in_stripe = atomic_add(b.module_starts[ranks.stripe], 1u);
      const float variance = ckf::stripe_variance(b.detector.surfaces[hit.module], edges, hit.variance);
      atomic_max(b.occupancies[module].variance_bits, to_bits(variance));
      if (const seeding::Tables tables = seeding_tables(b); seeding::is_point(tables, hit)) {
        ranks.bin = first_bin_of(b, event) + seeding::bin_of(tables, seeding::Point::make(tables, hit, 0));
        ranks.in_bin = atomic_add(b.bin_starts[ranks.bin], 1u);
        atomic_add(b.sectors[seeding::sector_of(ranks.bin)], 1u);
      }
    }
    b.ranks[index] = ranks;
    b.point_bids[index] = b.hit_bids[0][index] = b.hit_bids[1][index] = b.taken[index] = 0;
  }
};

struct place_bins : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.row_count() + b.module_count(); }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    if (index < b.row_count()) {
      place<seeding::kRowStarts>(b.bin_starts + index * seeding::kRowStarts, b.count->pass.points);
    } else {
      const u32 module = index - b.row_count();
      b.occupancies[module].hits = place<ckf::kModuleStarts>(b.module_starts + module * ckf::kModuleStarts, b.count->pass.entries);
    }
  }
};

struct fill_bins : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.hit_count; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    if (index == 0 && b.step == 0) b.count->seeds.pixel_hits = b.count->pass.points;
    const device::Ranks ranks = b.ranks[index];
    if (ranks.stripe == kNone) return;
    const Hit hit = b.hits[index];
    const u32 event = event_of(b, index), number = index - b.starts[event];
    const u32 entry = b.module_starts[ranks.stripe] + ranks.in_stripe;
    b.entries[entry] = {hit.local, hit.variance}, b.entry_hits[entry] = number;
    if (ranks.bin == kNone) return;

    const seeding::Tables tables = seeding_tables(b);
    const u32 first = b.bin_starts[ranks.bin];
    seeding::Point point = seeding::Point::make(tables, hit, number);
    point.density = seeding::density_at(tables, point, b.bin_starts[ranks.bin + 1] - first, b.sectors[seeding::sector_of(ranks.bin)]);
    b.points[first + ranks.in_bin] = point;
    b.places[first + ranks.in_bin] = point.at;
    b.point_events[first + ranks.in_bin] = event;
  }
};

}  // namespace gainsmith::stages
