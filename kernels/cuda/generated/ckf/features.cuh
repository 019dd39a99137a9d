// The features of finished tracks. `docs/reference/selector.md` says what each is.
//
// Translated from tracking/formulas/src/ckf/features.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../catalogue.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The features that come before those of the hits.
constexpr u32 kTrackFeatures = 31;
// A track with a higher score is as sure as one with this.
constexpr float kSure = 40.0f;
// What stands for χ² over its degrees of freedom where the fit has failed.
constexpr float kFailedChi2 = 100.0f;

// A track after its fit, as a classifier sees it.
struct Fitted {
  // The first features of the catalogue.
  Array<float, kTrackFeatures> features;
  // The detector.
  const Tables& tables;
  // The hits of its event.
  const Hit* hits;
  // The hits of all tracks.
  const u32* track_hits;
  // The range of its own among them.
  Array<u32, 2> own;

  GAINSMITH_INLINE float feature(u32 position) const;
};

GAINSMITH_INLINE Fitted fitted(const Tables& tables, const Hit* hits, const u32* track_hits, const Track& track);

// The feature at this position in the catalogue. Those of a hit that it lacks are 0.
GAINSMITH_INLINE float Fitted::feature(u32 position) const {
  if (position < kTrackFeatures) {
    return this->features[position];
  }
  const auto index = this->own[0] + (position - kTrackFeatures) / kHitFeatures;
  if (index >= this->own[1]) {
    return 0.0f;
  }
  const auto& hit = this->hits[this->track_hits[index]];
  const auto at = this->tables.position(this->tables.surfaces[hit.module], hit);
  return hit_feature(at, (position - kTrackFeatures) % kHitFeatures);
}

// A track after its fit. `hits` are those of its event.
GAINSMITH_INLINE Fitted fitted(const Tables& tables, const Hit* hits, const u32* track_hits, const Track& track) {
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
  const auto pt = sin * recip(max(abs(qop), 0.01f));
  const auto cot = cos * recip(max(abs(sin), 0.01f));
  const auto sigmas = track.sigmas();
  const auto features = array_of(rough_log(pt), rough_log(1.0f + abs(cot)), rough_log(abs(d0) + 0.1f),
      rough_log(abs(z0) + 10.0f), min(track.score, kSure), min(track.part_scores[0], kSure),
      min(track.part_scores[1], kSure), float(min(track.outgoing(), 16u)), float(min(layers, 12u)),
      float(min(track.looped, 16u)), rough_log(min(chi2, kFailedChi2) + 0.25f), rough_log(inner.xy().norm()),
      rough_log(outer.xy().norm()), abs(outer.z) * recip(tables.settings.reach[1]), rough_log(float(track.hits)),
      float(track.pass), d0, z0, track.perigee[2], track.perigee[3], qop, sigmas[0], sigmas[1], sigmas[2], sigmas[3],
      sigmas[4], pt, cot, chi2, float(track.ndf), float(track.hits));
  return Fitted{features, tables, hits, track_hits, array_of(track.first, track.first + track.hits)};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
