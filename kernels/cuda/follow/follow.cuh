// The following, which extends the automaton's n-tuplets through the whole detector. `docs/reconstruct.md` describes
// it. Its stages are of the same form as the automaton's.
#pragma once

#include "../find/find.cuh"
#include "ambiguity.cuh"
#include "fitting.cuh"
#include "search.cuh"

namespace gainsmith::follow {

static_assert(find::max_path <= max_hits, "a candidate begins with a hit for each layer of its n-tuplet");

#ifndef __CUDACC_RTC__
// Calls `launch(stage, round)` for each stage from the n-tuplets to the tracks. Then come `prepare`, a fit of
// `event::batch()`, and `collect`.
template <class Launch>
void for_stages(Launch launch) {
  launch(clear_modules{}, 0);
  launch(count_hits{}, 0);
  launch(place_modules{}, 0);
  launch(fill_modules{}, 0);
  launch(search{}, 0);
  for (u32 round = 0; round < rounds; ++round) {
    launch(bid{}, round);
    launch(judge{}, round);
  }
}
#endif

}  // namespace gainsmith::follow
