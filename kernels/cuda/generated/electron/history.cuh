// What a network reads of an electron's plain fit.
//
// An electron that radiates curves more from there on, so the q/p of a forward Kalman filter drifts from layer to
// layer. The network reads that drift. Any such filter can feed it. It reads neither d0 nor z0, so it cannot pull a
// track to the beam.
//
// Translated from tracking/formulas/src/electron/history.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "../track.cuh"

namespace gainsmith::formulas::electron {
GAINSMITH_FORMULAS_BEGIN

// A filter knows q/p only after this many layers.
constexpr u32 kBlindLayers = 2;
// The further layers that the network reads. On a longer track the last of them is its outermost.
constexpr u32 kLayers = 10;
// The network's inputs for the whole track, which come first.
constexpr u32 kTrackInputs = 5;
// Its inputs for each layer.
constexpr u32 kLayerInputs = 4;
// All its inputs.
constexpr u32 kInputs = kTrackInputs + kLayerInputs * kLayers;

struct History;

// A forward filter's state after a layer.
struct Filtered {
  // Its distance from the z axis in mm.
  float radius;
  // q/p in 1/GeV.
  float qop;
  // The variance of q/p.
  float variance;
};

// A filter's states on a track's layers.
struct History {
  // The layer of the last hit.
  u32 layer;
  // The layers so far.
  u32 layers;
  Column<Filtered, kLayers> states;

  GAINSMITH_INLINE static History empty();
  GAINSMITH_INLINE bool enter(bool mask, u32 layer);
  GAINSMITH_INLINE void note(bool mask, Filtered state);
  GAINSMITH_INLINE Array<float, kInputs> inputs(const Track& track) const;
};

GAINSMITH_INLINE float compressed(float x, float limit);

// The history before the first hit.
GAINSMITH_INLINE History History::empty() {
  return History{kNone, 0u, {}};
}

// Goes on to a hit, whose layer has any number that its neighbours have not. Returns whether its state is wanted.
GAINSMITH_INLINE bool History::enter(bool mask, u32 layer) {
  this->layers += u32(mask & (!(layer == this->layer)));
  this->layer = mask ? layer : this->layer;
  return mask & (this->layers > kBlindLayers);
}

// Notes the state after that hit. A later hit on the same layer replaces it.
GAINSMITH_INLINE void History::note(bool mask, Filtered state) {
  this->states.set(mask, min(this->layers, kBlindLayers + u32(kLayers)) - (kBlindLayers + 1), state);
}

// The network's inputs for the track whose filter this was. Those of a layer that it lacks are 0.
GAINSMITH_INLINE Array<float, kInputs> History::inputs(const Track& track) const {
  const auto per_qop = recip(track.perigee[4]);
  const auto sin_theta = sin_cos(track.perigee[3])[0];
  auto inputs = filled<kInputs>(0.0f);
  inputs[0] = ln(sin_theta * abs(per_qop));
  inputs[1] = ln(sin_theta);
  inputs[2] = 0.5f * ln(track.covariance[triangle(4u, 4u)] * square(per_qop));
  inputs[3] = min(ln(1.0f + track.chi2 * recip(float(max(track.ndf, 1u)))), 8.0f);
  inputs[4] = float(min(this->layers, kBlindLayers + u32(kLayers)));

  auto before = Filtered{1.0f, 0.0f, 1.0f};
  for (u32 k = 0; k < kLayers; ++k) {
    const auto is_crossed = this->layers > kBlindLayers + u32(k);
    const auto state = is_crossed ? this->states.at(u32(k)) : before;
    if (k == 0) {
      before = state;
    }
    // What a layer takes from the variance is the variance of its change in q/p.
    const auto expected = max(before.variance - state.variance, 0.0f) + 0.01f * state.variance;
    const auto pull = (state.qop - before.qop) * rsqrt(expected) * copysign(1.0f, per_qop);
    const auto of_layer = array_of(compressed(10.0f * (state.qop * per_qop - 1.0f), 3.0f),
        min(max(0.5f * ln(state.variance * square(per_qop)), -7.0f), 1.0f), compressed(pull, 5.0f), ln(state.radius));
    for (u32 j = 0; j < kLayerInputs; ++j) {
      inputs[kTrackInputs + kLayerInputs * k + j] = is_crossed ? of_layer[j] : 0.0f;
    }
    before = state;
  }
  return inputs;
}

// The inverse hyperbolic sine, held within ± `limit`.
GAINSMITH_INLINE float compressed(float x, float limit) {
  return copysign(min(ln(abs(x) + sqrt(1.0f + x * x)), limit), x);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::electron
