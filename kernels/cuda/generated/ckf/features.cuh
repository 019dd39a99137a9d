// The inputs of the classifier that judges finished tracks. `docs/reference/selector.md` says what each is.
//
// Translated from tracking/formulas/src/ckf/features.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The number of inputs.
constexpr u32 kTrackFeatures = 16;
// A track with a higher score is as sure as one with this.
constexpr float kSure = 40.0f;
// What stands for χ² over its degrees of freedom where the fit has failed.
constexpr float kFailedChi2 = 100.0f;

GAINSMITH_INLINE Array<float, kTrackFeatures> track_features(const Tables& tables, const Hit* hits,
    const u32* track_hits, const Track& track);

// The inputs for a track after its fit. `hits` are those of its event.
GAINSMITH_INLINE Array<float, kTrackFeatures> track_features(const Tables& tables, const Hit* hits,
    const u32* track_hits, const Track& track) {
  auto layers = 0u;
  auto last_layer = kNone;
  for (u32 k = 0; k < track.outgoing(); ++k) {
    const auto module = hits[track_hits[track.first + k]].module;
    layers += u32(tables.surfaces[module].layer != last_layer);
    last_layer = tables.surfaces[module].layer;
  }
  const auto& first = hits[track_hits[track.first]];
  const auto& last = hits[track_hits[track.first + track.outgoing() - 1]];
  const auto inner = tables.position(tables.surfaces[first.module], first);
  const auto outer = tables.position(tables.surfaces[last.module], last);
  const auto d0 = track.perigee[0];
  const auto z0 = track.perigee[1];
  const auto qop = track.perigee[4];
  const auto parts = sin_cos(track.perigee[3]);
  const auto sin = parts[0];
  const auto cos = parts[1];
  const auto chi2 = track.is_fitted() ? track.chi2 * recip(float(max(track.ndf, 1u))) : kFailedChi2;
  return array_of(rough_log(sin * recip(max(abs(qop), 0.01f))),
      rough_log(1.0f + abs(cos * recip(max(abs(sin), 0.01f)))), rough_log(abs(d0) + 0.1f), rough_log(abs(z0) + 10.0f),
      min(track.score, kSure), min(track.part_scores[0], kSure), min(track.part_scores[1], kSure),
      float(min(track.outgoing(), 16u)), float(min(layers, 12u)), float(min(track.looped, 16u)),
      rough_log(min(chi2, kFailedChi2) + 0.25f), rough_log(inner.xy().norm()), rough_log(outer.xy().norm()),
      abs(outer.z) * recip(tables.settings.reach[1]), rough_log(float(track.hits)), float(track.pass));
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
