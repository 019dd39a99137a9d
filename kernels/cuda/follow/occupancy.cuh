// An event's hits, module by module, and on each in stripes of the first coordinate.
#pragma once

#include "event.cuh"

namespace gainsmith::follow {

GAINSMITH_FN entry entry_of(const event& e, u32 index) {
  const hit& own = e.pixels.hits[index];
  return {index, {own.local[0], own.local[1]}, {own.variance[0], own.variance[1]}};
}

struct clear_modules {
  GAINSMITH_FN static u32 size(const event& e) { return e.detector.common.modules; }

  GAINSMITH_FN static void run(const event& e, u32 module, u32) {
    e.shelves[module] = {};
    if (module == 0) *e.count = {};
  }
};

struct count_hits {
  GAINSMITH_FN static u32 size(const event& e) { return e.pixels.hit_count; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    const hit own = e.pixels.hits[index];
    const module& on = e.detector.modules[own.module];
    shelf& all = e.shelves[own.module];
    e.ranks[index] = atomic_add(all.starts[on.stripe(own.local[0])], 1u);
    const bool goes_round = e.detector.surfaces[own.module].kind == fit::shape::cylinder;
    atomic_max(all.variance, bits_of(own.variance[0] > 0 && !goes_round ? own.variance[0] : 1e30f));
    e.bids[index] = 0;
  }
};

struct place_modules {
  GAINSMITH_FN static u32 size(const event& e) { return e.detector.common.modules; }

  GAINSMITH_FN static void run(const event& e, u32 module, u32) {
    shelf own = e.shelves[module];
    u32 total = 0;
    for (const u32 count : own.starts) total += count;
    u32 next = atomic_add(e.count->entries, total);
    for (u32& start : own.starts) {
      const u32 count = start;
      start = next, next += count;
    }
    e.shelves[module] = own;
  }
};

struct fill_modules {
  GAINSMITH_FN static u32 size(const event& e) { return e.pixels.hit_count; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    const hit& own = e.pixels.hits[index];
    const u32 stripe = e.detector.modules[own.module].stripe(own.local[0]);
    e.entries[e.shelves[own.module].starts[stripe] + e.ranks[index]] = entry_of(e, index);
  }
};

}  // namespace gainsmith::follow
