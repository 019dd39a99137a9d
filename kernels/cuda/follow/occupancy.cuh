// An event's hits, module by module.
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
    e.occupancy[module] = {};
    if (module == 0) *e.count = {};
  }
};

struct count_hits {
  GAINSMITH_FN static u32 size(const event& e) { return e.pixels.hit_count; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    e.ranks[index] = atomic_add(e.occupancy[e.pixels.hits[index].module].count, 1u);
    e.bids[index] = 0;
  }
};

struct place_modules {
  GAINSMITH_FN static u32 size(const event& e) { return e.detector.common.modules; }

  GAINSMITH_FN static void run(const event& e, u32 module, u32) {
    e.occupancy[module].first = atomic_add(e.count->entries, e.occupancy[module].count);
  }
};

struct fill_modules {
  GAINSMITH_FN static u32 size(const event& e) { return e.pixels.hit_count; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    e.entries[e.occupancy[e.pixels.hits[index].module].first + e.ranks[index]] = entry_of(e, index);
  }
};

}  // namespace gainsmith::follow
