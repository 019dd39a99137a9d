// The cellular automaton, which finds n-tuplets among an event's pixel hits. `docs/find.md` describes it.
//
// A stage is a type with `size(event)` and `run(event, index, round)`. Its indices may run in any order or all
// at once, and no result depends on which.
#pragma once

#include "auction.cuh"

namespace gainsmith::find {

#ifndef __CUDACC_RTC__
// Calls `launch(stage, round)` for each stage in turn. Each must have ended before the next begins.
template <class Triplets = cuts_alone, class Ntuplets = cuts_alone, class Launch>
void for_stages(Launch launch) {
  launch(clear_bins{}, 0);
  launch(count_bins{}, 0);
  launch(place_rows{}, 0);
  launch(fill_bins{}, 0);
  launch(make_doublets{}, 0);
  launch(connect<Triplets>{}, 0);
  if constexpr (selects<Triplets>) launch(choose<Triplets>{}, 0);
  for (u32 round = 0; round < rounds; ++round) {
    launch(propose{}, round);
    launch(settle<Ntuplets>{}, round);
  }
}
#endif

}  // namespace gainsmith::find
