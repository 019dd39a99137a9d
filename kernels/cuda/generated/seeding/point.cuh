// A hit as a point in space.
//
// Translated from tracking/formulas/src/seeding/point.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "tables.cuh"
#include "../track.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// No hit is taken to be nearer to the beam, so that a radius can divide.
constexpr float kMinRadius = 0.1f;

struct Point;

// A position, with its distance r from the beam.
struct alignas(16) Place {
  float x;
  float y;
  float z;
  float r;

  GAINSMITH_INLINE Vec2 xy() const;
  GAINSMITH_INLINE float phi() const;
  GAINSMITH_INLINE float along(const Layer& layer) const;
};

// A hit that measures both coordinates.
struct alignas(16) Point {
  // Where it lies.
  Place at;
  // Its variance around the beam.
  float var_u;
  // Its variance away from the beam.
  float var_r;
  // Its variance along the beam.
  float var_z;
  // The hits around it, per mm² of its layer.
  float density;
  // Its layer's scattering where it lies.
  float scattering;
  // Its layer.
  u32 layer;
  // Its module.
  u32 module;
  // Its position among the event's hits, which settles every tie.
  u32 hit;

  GAINSMITH_INLINE float var_across(const Cuts& cuts, Vec2 heading) const;
  GAINSMITH_INLINE float var_w(float cot) const;
  GAINSMITH_INLINE float deflection(const Layer& layer, float curvature_squared, float cot) const;
  GAINSMITH_INLINE static Point make(const Tables& tables, const Hit& hit, u32 index);
};

GAINSMITH_INLINE bool is_point(const Tables& tables, const Hit& hit);

// Whether a hit lies on one of the pass's layers, and measures both coordinates.
GAINSMITH_INLINE bool is_point(const Tables& tables, const Hit& hit) {
  return tables.surfaces[hit.module].layer < tables.cuts.layers && hit.variance[0] > 0.0f && hit.variance[1] > 0.0f;
}

// The position in the bending plane.
GAINSMITH_INLINE Vec2 Place::xy() const {
  return Vec2{this->x, this->y};
}

// The azimuth, to 2e-4.
GAINSMITH_INLINE float Place::phi() const {
  return rough_azimuth(this->x, this->y);
}

// The coordinate that runs along a layer.
GAINSMITH_INLINE float Place::along(const Layer& layer) const {
  return layer.is_barrel != 0 ? this->z : this->r;
}

// The variance of its distance across a track that has this heading. Only a strip is so long that the heading counts.
GAINSMITH_INLINE float Point::var_across(const Cuts& cuts, Vec2 heading) const {
  if (cuts.has_strips == 0) {
    return this->var_u;
  }
  return this->var_u + this->var_r * square(heading.cross(this->at.xy()) * recip(this->at.r));
}

// The variance of its distance in z from a track of this cot θ.
GAINSMITH_INLINE float Point::var_w(float cot) const {
  return this->var_z + cot * cot * this->var_r;
}

// The variance of the angle by which its layer turns such a track in the bending plane. That of cot θ is
// 1 + cot² θ times as large.
GAINSMITH_INLINE float Point::deflection(const Layer& layer, float curvature_squared, float cot) const {
  return this->scattering * curvature_squared * sqrt(1.0f + cot * cot) * recip(layer.incidence(cot));
}

// The point of the hit with this index. It lacks its density, which the grid knows.
GAINSMITH_INLINE Point Point::make(const Tables& tables, const Hit& hit, u32 index) {
  const auto& surface = tables.surfaces[hit.module];
  const auto placement = surface.place(hit.local);
  const auto& layer = tables.layers[surface.layer];
  const auto position = placement.position;
  const auto at = Place{position.x, position.y, position.z, max(position.xy().norm(), kMinRadius)};
  const auto radial = position.xy() * recip(at.r);
  auto var_u = 0.0f;
  auto var_r = 0.0f;
  auto var_z = 0.0f;
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 2u; ++k) {
    const auto tangent = placement.tangents[k];
    var_u += square(radial.cross(tangent.xy())) * hit.variance[k];
    var_r += square(radial.dot(tangent.xy())) * hit.variance[k];
    var_z += square(tangent.z) * hit.variance[k];
  }
  const auto scattering = layer.scattering[part_of(at.along(layer), layer.extent, float(kProfile))];
  return Point{at, var_u, var_r, var_z, 0.0f, scattering, surface.layer, hit.module, index};
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
