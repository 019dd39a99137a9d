// Before and after a generic kernel's fit: a track's hits become crossings, and its result goes into its row.
#pragma once

#include "../../generated/ckf/fit.cuh"
#include "views.cuh"

namespace gainsmith::stages {

// The arrays of a plan, with the types that the kernels know.
struct generic_arrays {
  fit::crossing* crossings;
  fit::track* seeds;
  fit::result* results;

  GAINSMITH_FN generic_arrays(const device::GenericFit& plan)
      : crossings(as<fit::crossing>(plan.crossings)), seeds(as<fit::track>(plan.seeds)), results(as<fit::result>(plan.results)) {}

  template <class T, class Words>
  GAINSMITH_FN static T* as(Words* words) {
    static_assert(sizeof(T) == sizeof(Words), "the plan has another size");
    return reinterpret_cast<T*>(words);
  }

  GAINSMITH_FN fit::batch batch(const Surface* surfaces, u32 tracks) const {
    return {as<const fit::surface>(surfaces), crossings, seeds, results, tracks};
  }

  // Writes a track's seed, with a time of 0 ± 1 ns.
  GAINSMITH_FN void put(u32 index, const Track& track, u32 first, u32 count) const {
    constexpr float nanosecond = 299.792458f;
    fit::track made = {first, count, {}};
    for (int k = 0; k < 5; ++k) made.seed.parameters[k] = track.perigee[k];
    for (int k = 0; k < 15; ++k) made.seed.covariance[k] = track.covariance[k];
    made.seed.covariance[fit::triangle(fit::time, fit::time)] = nanosecond * nanosecond;
    seeds[index] = made;
  }

  GAINSMITH_FN void take(u32 index, Track& track) const {
    const fit::result& fitted = results[index];
    if (fitted.outcome != fit::status::ok) return;
    track.chi2 = formulas::max(fitted.chi2, 0.0f), track.ndf = fitted.ndf;
    for (int k = 0; k < 5; ++k) track.perigee[k] = fitted.first.parameters[k];
    for (int k = 0; k < 15; ++k) track.covariance[k] = fitted.first.covariance[k];
  }
};

// A track crosses the perigee, perhaps the beam pipe, and its hits.
struct prepare_tracks : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.generic.track_count; }

  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) {
    const ckf::Tables tables = ckf_tables(b);
    const generic_arrays arrays = b.generic;
    const Track track = b.rows[index].track;
    const auto hit_at = [&](u32 k) { return b.hits[b.starts[b.rows[index].event] + b.track_hits[track.first + k]]; };
    const u32 hits = track.outgoing(), first = u32(claim(b.count->crossings, hits + 2)), perigee = tables.settings.modules;
    u32 next = first;
    arrays.crossings[next++] = {perigee, 0, {}, {}, {}};
    if (ckf::crosses_beam_pipe(tables, track.perigee[0], tables.position(tables.surfaces[hit_at(0).module], hit_at(0)))) {
      arrays.crossings[next++] = {perigee + 1, tables.settings.beam_pipe[1], {}, {}, {}};
    }
    for (u32 k = 0; k < hits; ++k) {
      const Hit hit = hit_at(k);
      const u32 next_layer = k + 1 < hits ? tables.surfaces[hit_at(k + 1).module].layer : kNone;
      const float x0 = ckf::x0_after(tables, hit, tables.surfaces[hit.module], next_layer);
      const unsigned char measured = hit.variance[0] > 0 ? 0 : 1;
      const signed char has_both = measured == 0 && hit.variance[1] > 0;
      arrays.crossings[next++] = {hit.module, x0, {{measured, 1}, {1, has_both}}, {hit.local[measured], hit.local[1]},
                                  {hit.variance[measured], 0, hit.variance[1]}};
    }
    arrays.put(index, track, first, next - first);
  }
};

struct collect_fits : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return b.generic.track_count; }
  GAINSMITH_FN static void run(const Batch& b, u32 index, u32) { generic_arrays(b.generic).take(index, b.rows[index].track); }
};

}  // namespace gainsmith::stages
