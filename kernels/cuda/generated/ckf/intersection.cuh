// Where a track meets a module, and what the module's hits are worth to it.
//
// Translated from tracking/formulas/src/ckf/intersection.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "filter.cuh"
#include "route.cuh"
#include "tables.cuh"
#include "../math.cuh"
#include "../surface.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::ckf {
GAINSMITH_FORMULAS_BEGIN

// The most that a track may turn between its point and a surface that it is projected on, in rad.
constexpr float kMaxProjectedTurn = 0.5f;
// 1/√(2π).
constexpr float kGaussianPeak = 0.3989423f;

struct Intersection;
struct Residual;

// A track on a surface near its point.
struct Projection {
  // The surface.
  Surface surface;
  // The arc from the filter's point.
  float arc;
  // The local coordinates.
  Array<float, 2> local;
  // The derivatives of each by the errors to the left and in z.
  Array<Array<float, 2>, 2> slopes;
  // The path through the surface for each unit of its thickness.
  float obliquity;
  // Whether the track gets there.
  bool is_valid;

  GAINSMITH_INLINE static Projection make(const Filter& filter, const Surface& surface);
  GAINSMITH_INLINE Array<Observation, 2> observations(Array<float, 2> local, Array<float, 2> variance, Array<float,
      2> noise) const;
  GAINSMITH_INLINE Observation observation(u32 k, float residual, float variance, float noise) const;
};

// A track on one module, with its errors there.
struct Intersection {
  // Where it lies.
  Projection projection;
  // The module's edges.
  Edges edges;
  // The covariance of the local coordinates: 00, 01 and 11.
  Array<float, 3> spread;
  // What of its diagonal comes from scattering within the layer.
  Array<float, 2> noise;
  // The chance that it lies between the edges of each coordinate.
  Array<float, 2> inside;
  // Whether it passes near the module at all.
  bool is_near;

  GAINSMITH_INLINE static Intersection make(const Tables& tables, const Filter& filter, u32 module, float deflection);
  GAINSMITH_INLINE float chance() const;
  GAINSMITH_INLINE Residual residual(Array<float, 2> local, Array<float, 2> variance) const;
  GAINSMITH_INLINE bool may_fit(Array<float, 2> local, Array<float, 2> variance, float chi2) const;
  GAINSMITH_INLINE float odds(Array<float, 2> variance, const Residual& residual, float hits) const;
  GAINSMITH_INLINE Array<Observation, 2> observations(Array<float, 2> local, Array<float, 2> variance) const;
};

// How well a hit fits a track.
struct Residual {
  // Its χ².
  float chi2;
  // The determinant of its covariance.
  float determinant;
};

GAINSMITH_INLINE float propagated(Array<float, 3> errors, Array<float, 2> one, Array<float, 2> other);

// Takes a track to a surface, to second order in the arc.
GAINSMITH_INLINE Projection Projection::make(const Filter& filter, const Surface& surface) {
  const auto offset = filter.position - surface.origin;
  const auto heading = filter.heading;
  const auto cot = filter.cot;
  const auto first = surface.path_from(offset, heading.with_z(cot));
  const auto turn = filter.curvature() * first;
  const Vec3 chord = heading.turned(1.0f - turn * turn * (1.0f / 6.0f), 0.5f * turn).with_z(cot);
  const auto near = offset + chord * first;
  const auto direction = heading.turned(1.0f - 0.5f * turn * turn, turn).with_z(cot);
  const auto rest = surface.path_from(near, direction);
  const auto at = surface.locate(near + direction * rest, direction);

  // An error moves the track, which then slides along itself back into the surface.
  const auto left = heading.turned(-turn, 1.0f);
  const auto steepness = recip(at.normal.dot(direction));
  auto slopes = filled<2>(filled<2>(0.0f));
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    const auto sloped = at.gradients[k] - at.normal * (steepness * at.gradients[k].dot(direction));
    slopes[k] = array_of(sloped.xy().dot(left), sloped.z);
  }
  return Projection{surface, first + rest, at.local, slopes, filter.secant * abs(steepness),
      bool((abs(turn) < kMaxProjectedTurn) & (abs(rest) < 1e9f))};
}

// The two coordinates of a hit, whose variances grow by `noise` where they are measured.
GAINSMITH_INLINE Array<Observation, 2> Projection::observations(Array<float, 2> local, Array<float, 2> variance,
    Array<float, 2> noise) const {
  const auto residuals = this->surface.difference(local, this->local);
  return array_of(this->observation(0u, residuals[0], variance[0], noise[0]),
      this->observation(1u, residuals[1], variance[1], noise[1]));
}

GAINSMITH_INLINE Observation Projection::observation(u32 k, float residual, float variance, float noise) const {
  const auto total = variance > 0.0f ? variance + noise : 0.0f;
  return Observation{this->slopes[k], this->arc, residual, total};
}

// Takes a track to a module of its layer. `deflection` is the variance of the layer's scattering angle.
GAINSMITH_INLINE Intersection Intersection::make(const Tables& tables, const Filter& filter, u32 module,
    float deflection) {
  const Surface surface = tables.surfaces[module];
  const Edges edges = tables.edges[module];
  const auto projection = Projection::make(filter, surface);
  const auto errors = filter.spread(projection.arc);
  const auto g2 = square(filter.secant);
  const auto scattered = 0.5f * deflection * square(projection.arc) * g2;
  const auto offset = surface.difference(projection.local, edges.centre);
  auto spread = filled<3>(propagated(errors, projection.slopes[0], projection.slopes[1]));
  auto noise = filled<2>(scattered);
  auto inside = filled<2>(scattered);
  auto is_near = projection.is_valid;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    const auto slopes = projection.slopes[k];
    noise[k] = scattered * (square(slopes[0]) + square(slopes[1]) * g2);
    spread[2 * k] = propagated(errors, slopes, slopes) + noise[k];
    const auto depth = edges.margin(offset, k) * rsqrt(spread[2 * k]);
    inside[k] = min(max(0.5f + 0.2f * depth, 0.02f), 1.0f);
    is_near &= depth > -kSigmas;
  }
  return Intersection{projection, edges, spread, noise, inside, is_near};
}

// The chance that the track crosses the module.
GAINSMITH_INLINE float Intersection::chance() const {
  return this->inside[0] * this->inside[1];
}

// How well a hit fits. A coordinate that is not measured has the residual 0 ± 1.
GAINSMITH_INLINE Residual Intersection::residual(Array<float, 2> local, Array<float, 2> variance) const {
  auto offsets = this->projection.surface.difference(local, this->projection.local);
  auto totals = variance;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    offsets[k] = variance[k] > 0.0f ? offsets[k] : 0.0f;
    totals[k] = variance[k] > 0.0f ? this->spread[2 * k] + variance[k] : 1.0f;
  }
  const auto a = offsets[0];
  const auto b = offsets[1];
  const auto aa = totals[0];
  const auto bb = totals[1];
  const auto ab = min(variance[0], variance[1]) > 0.0f ? this->spread[1] : 0.0f;
  const auto determinant = aa * bb - ab * ab;
  return Residual{(a * a * bb - 2.0f * a * b * ab + b * b * aa) * recip(determinant), determinant};
}

// Whether neither of a hit's coordinates has this χ² by itself.
GAINSMITH_INLINE bool Intersection::may_fit(Array<float, 2> local, Array<float, 2> variance, float chi2) const {
  const auto offsets = this->projection.surface.difference(local, this->projection.local);
  auto fits = true;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    fits &= (!(variance[k] > 0.0f)) | (square(offsets[k]) < (this->spread[2 * k] + variance[k]) * chi2);
  }
  return fits;
}

// The odds that a hit is the track's, against its lying there by chance among so many on the module.
GAINSMITH_INLINE float Intersection::odds(Array<float, 2> variance, const Residual& residual, float hits) const {
  auto room = student(residual.chi2);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    room *= variance[k] > 0.0f ? this->edges.span[k] * kGaussianPeak : this->inside[k];
  }
  return room * recip(sqrt(residual.determinant) * (hits - 0.5f));
}

// The two coordinates of a hit.
GAINSMITH_INLINE Array<Observation, 2> Intersection::observations(Array<float, 2> local, Array<float,
    2> variance) const {
  return this->projection.observations(local, variance, this->noise);
}

// The covariance of two coordinates with these slopes, given that of the errors to the left and in z.
GAINSMITH_INLINE float propagated(Array<float, 3> errors, Array<float, 2> one, Array<float, 2> other) {
  return one[0] * (other[0] * errors[0] + other[1] * errors[1]) +
      one[1] * (other[0] * errors[1] + other[1] * errors[2]);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::ckf
