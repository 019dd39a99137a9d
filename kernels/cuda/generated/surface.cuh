// A module's surface with its local coordinates, and its edges.
//
// Translated from tracking/formulas/src/surface.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "math.cuh"
#include "vector.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// A surface whose coordinates run along its axes.
constexpr u32 kPlane = 0;
// A surface whose coordinates are a radius and an angle.
constexpr u32 kDisc = 1;
// A surface whose coordinates run around it and along it.
constexpr u32 kCylinder = 2;
// A wire, whose coordinates are the signed distance to it and the place along it.
constexpr u32 kLine = 3;

struct Placement;
struct Location;
struct Edges;

// A surface without its bounds.
struct alignas(16) Surface {
  // The point from which its coordinates count.
  Vec3 origin;
  // Its first axis.
  Vec3 u;
  // Its second axis. u × v is the normal of a plane or a disc, and the axis of a cylinder or a line.
  Vec3 v;
  // `PLANE`, `DISC`, `CYLINDER` or `LINE`.
  u32 kind;
  // The radius of a cylinder.
  float radius;
  // The position of its layer among those of its tables, or `NONE`.
  u32 layer;

  GAINSMITH_INLINE Placement place(Array<float, 2> local) const;
  GAINSMITH_INLINE float path_from(Vec3 offset, Vec3 direction) const;
  GAINSMITH_INLINE Location locate(Vec3 offset, Vec3 direction) const;
  GAINSMITH_INLINE Array<float, 2> difference(Array<float, 2> a, Array<float, 2> b) const;
};

// A point of a surface, found from its local coordinates.
struct Placement {
  // The point.
  Vec3 position;
  // Its derivative by each local coordinate.
  Array<Vec3, 2> tangents;
};

// A point of a surface, found from its position.
struct Location {
  // The local coordinates.
  Array<float, 2> local;
  // The derivative of each by the position.
  Array<Vec3, 2> gradients;
  // A vector across the surface. It has unit length, except on a line.
  Vec3 normal;
};

// In each local coordinate a module lies between two edges, which are straight lines in the other. They hold all of
// the module, also where its own edges are curved in those coordinates.
struct alignas(16) Edges {
  // The local coordinates of the module's middle.
  Array<float, 2> centre;
  // Its half widths there.
  Array<float, 2> half;
  // How much each half width grows with the other coordinate.
  Array<float, 2> slope;
  // How much the middle between each pair of edges moves with the other coordinate.
  Array<float, 2> shear;
  // Its mean lengths in loc0 and loc1.
  Array<float, 2> span;
  // Its thickness in radiation lengths.
  float x0;
  // The local coordinate, 0 or 1, by which its hits are sorted into stripes.
  u32 stripe_axis;

  GAINSMITH_INLINE float margin(Array<float, 2> offset, u32 k) const;
};

// The point of these local coordinates. On a line it lies on the wire.
GAINSMITH_INLINE Placement Surface::place(Array<float, 2> local) const {
  const auto origin = this->origin;
  const auto u = this->u;
  const auto v = this->v;
  const auto kind = this->kind;
  const auto radius = this->radius;
  auto offset = u * local[0] + v * local[1];
  auto tangents = array_of(u, v);
  if (kind > kPlane) {
    const auto is_disc = kind == kDisc;
    const auto is_around = kind > kDisc;
    const auto w = u.cross(v);
    const auto parts = sin_cos(is_disc ? local[1] : local[0] * recip(max(radius, 1e-3f)));
    const auto sin = parts[0];
    const auto cos = parts[1];
    const auto radial = u * cos + v * sin;
    const auto round = v * cos - u * sin;
    offset = is_disc ? radial * local[0] : offset;
    offset = is_around ? w * local[1] : offset;
    offset = kind == kCylinder ? offset + radial * radius : offset;
    tangents = is_disc ? array_of(radial, round * local[0]) : tangents;
    tangents = is_around ? array_of(round, w) : tangents;
  }
  return Placement{origin + offset, tangents};
}

// How many times `direction` leads from `offset` to the surface. The offset counts from its origin. It is not
// finite if the line misses the surface.
GAINSMITH_INLINE float Surface::path_from(Vec3 offset, Vec3 direction) const {
  const auto w = this->u.cross(this->v);
  auto path = -w.dot(offset) * recip(w.dot(direction));
  if (this->kind > kDisc) {
    const auto p = offset.across(w);
    const auto d = direction.across(w);
    const auto a = d.dot(d);
    const auto b = p.dot(d);
    const auto exit = sqrt(b * b - a * (p.dot(p) - square(this->radius)));
    const auto around = ((this->kind == kLine ? 0.0f : exit) - b) * recip(a);
    path = this->kind > kDisc ? around : path;
  }
  return path;
}

// Where a track in this direction lies on the surface, at this offset from its origin.
GAINSMITH_INLINE Location Surface::locate(Vec3 offset, Vec3 direction) const {
  const auto u = this->u;
  const auto v = this->v;
  const auto kind = this->kind;
  const auto radius = this->radius;
  const auto x = u.dot(offset);
  const auto y = v.dot(offset);
  const auto w = u.cross(v);
  auto location = Location{array_of(x, y), array_of(u, v), w};
  if (kind > kPlane) {
    const auto r = sqrt(x * x + y * y);
    const auto angle = azimuth(x, y);
    const auto along = w.dot(offset);
    const auto radial = (u * x + v * y) * recip(r);
    const auto round = w.cross(radial);
    const auto normal = direction.across(w);
    const auto side = w.cross(direction) * rsqrt(normal.dot(normal));
    const auto on_disc = Location{array_of(r, angle), array_of(radial, round * recip(r)), w};
    const auto on_cylinder = Location{array_of(radius * angle, along), array_of(round, w), radial};
    const auto on_line = Location{array_of(side.dot(offset), along), array_of(side, w), normal};
    location = kind == kDisc ? on_disc : location;
    location = kind == kCylinder ? on_cylinder : location;
    location = kind == kLine ? on_line : location;
  }
  return location;
}

// `a − b` in local coordinates, with an angle taken the short way round.
GAINSMITH_INLINE Array<float, 2> Surface::difference(Array<float, 2> a, Array<float, 2> b) const {
  auto loc0 = a[0] - b[0];
  auto loc1 = a[1] - b[1];
  if (this->kind > kPlane) {
    loc0 = this->kind == kCylinder ? wrapped(loc0, kTau * this->radius) : loc0;
    loc1 = this->kind == kDisc ? wrapped(loc1, kTau) : loc1;
  }
  return array_of(loc0, loc1);
}

// How far a point at this offset from the middle lies inside the edges of the coordinate `k`.
GAINSMITH_INLINE float Edges::margin(Array<float, 2> offset, u32 k) const {
  const auto other = offset[1 - k];
  return this->half[k] + this->slope[k] * other - abs(offset[k] - this->shear[k] * other);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
