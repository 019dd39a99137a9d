// The chain's own fit, and the selector that judges its tracks.
#pragma once

#include "../../fit/fields/uniform.cuh"
#include "../../generated/ckf/features.cuh"
#include "../../generated/ckf/fit.cuh"
#include "views.cuh"

namespace gainsmith::stages {

// One of the fields of `fit/fields`, as the formulas take it.
template <class Field>
struct sampled {
  const Field& field;

  GAINSMITH_FN bool is_along_z() const { return sizeof(typename Field::sample) == sizeof(fit::detail::z_vector); }

  GAINSMITH_FN Vec3 at(bool, Vec3 point) const {
    typename Field::sample here;
    const float none = from_bits(kNotANumber);
    return field.at({point.x, point.y, point.z}, here) ? vector_of(here.value) : Vec3{none, none, none};
  }

  GAINSMITH_FN static Vec3 vector_of(fit::vec3 value) { return {value.x, value.y, value.z}; }
  GAINSMITH_FN static Vec3 vector_of(fit::detail::z_vector value) { return {0, 0, value.z}; }
};

struct track_stage : solo_stage {
  GAINSMITH_FN static u32 size(const Batch& b, u32) { return track_count(b); }
};

template <bool OfElectrons>
struct fitting : track_stage {
  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32) {
    ckf::Tables tables = ckf_tables(b);
    Row row = b.rows[index];
    const sampled<decltype(b.physics.field)> field = {b.physics.field};
    const Hit* hits = b.hits + b.starts[row.event];
    if constexpr (OfElectrons) {
      const auto inputs = ckf::fit_electron(tables, field, hits, b.track_hits, row.track, true);
      Job::electrons::correct(inputs, row.track);
    } else {
      tables.settings.mass = b.physics.mass;
      ckf::fit_track(tables, field, hits, b.track_hits, row.track, true);
    }
    b.rows[index] = row;
  }
};

struct fit_tracks : fitting<false> {};
// The mass is that of the tables, which are an electron's.
struct fit_electrons : fitting<true> {};

// A track that is rejected keeps its row, but has neither hits nor a fit.
struct select_tracks : track_stage {
  template <class Job>
  GAINSMITH_FN static void run(const Job& b, u32 index, u32) {
    Row& row = b.rows[index];
    const ckf::Tables tables = ckf_tables(b);
    if (Job::tracks::passes(ckf::fitted(tables, b.hits + b.starts[row.event], b.track_hits, row.track))) return;
    row.track.hits = 0, row.track.chi2 = from_bits(kNotANumber);
    claim(b.count->tracks.rejected_tracks, 1);
  }
};

}  // namespace gainsmith::stages
