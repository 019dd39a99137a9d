// A light Kalman filter that steps from node to node. Its state is x, y, dx/dz, dy/dz and q/p.
//
// Translated from tracking/formulas/src/straws/filter.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../covariance.cuh"
#include "../math.cuh"
#include "tables.cuh"
#include "../vector.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

// The share of each step's bend that the table of the field and the lost energy leave uncertain.
constexpr float kBendError = 0.004f;

struct Jacobian;
struct Across;

// A track with its errors.
struct Filter {
  Array<float, 5> state;
  // The lower triangle of its covariance.
  Array<float, 15> covariance;

  GAINSMITH_INLINE static Filter make(Array<float, 5> state, Array<float, 5> variances);
  GAINSMITH_INLINE float variance(u32 k) const;
  GAINSMITH_INLINE Jacobian step(const Tables& tables, u32 from, u32 to);
  GAINSMITH_INLINE Across across(const Plane& plane) const;
  GAINSMITH_INLINE void update(Array<float, 5> shared, float pull, float shrink);
};

// What a step does to a small change of the state.
struct Jacobian {
  float length;
  // How the field focuses the slopes, and turns them into each other.
  float focus;
  float twist;
  // The change of each slope by q/p.
  Array<float, 2> by_qop;

  GAINSMITH_INLINE Array<float, 5> apply(Array<float, 5> change) const;
};

// A track's place across a plane.
struct Across {
  float place;
  float variance;
  // Its covariance with the state.
  Array<float, 5> shared;
};

GAINSMITH_INLINE Array<float, 3> bend(Vec3 field, float tx, float ty);
GAINSMITH_INLINE Vec3 field_in(const Tables& tables, const Node& node, float x, float y);

GAINSMITH_INLINE Array<float, 5> Jacobian::apply(Array<float, 5> change) const {
  const auto x = change[0];
  const auto y = change[1];
  const auto tx = change[2];
  const auto ty = change[3];
  const auto qop = change[4];
  const auto more_x = 3.0f * this->focus * tx + this->twist * ty + this->by_qop[0] * qop;
  const auto more_y = this->focus * ty - this->twist * tx + this->by_qop[1] * qop;
  return array_of(x + this->length * (tx + 0.5f * more_x), y + this->length * (ty + 0.5f * more_y), tx + more_x, ty +
      more_y, qop);
}

GAINSMITH_INLINE Filter Filter::make(Array<float, 5> state, Array<float, 5> variances) {
  auto covariance = filled<15>(0.0f);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    covariance[triangle(k, k)] = variances[k];
  }
  return Filter{state, covariance};
}

GAINSMITH_INLINE float Filter::variance(u32 k) const {
  return this->covariance[triangle(k, k)];
}

// Scatters in one node, and goes to its neighbour.
GAINSMITH_INLINE Jacobian Filter::step(const Tables& tables, u32 from, u32 to) {
  const auto x = this->state[0];
  const auto y = this->state[1];
  const auto tx = this->state[2];
  const auto ty = this->state[3];
  const auto qop = this->state[4];
  const auto& start = tables.nodes[from];
  const auto length = tables.nodes[to].z - start.z;
  const auto field = field_in(tables, tables.nodes[max(from, to)], x + 0.5f * length * tx, y + 0.5f * length * ty);
  const auto turn = length * qop;
  const auto parts = bend(field, tx, ty);
  const auto first_x = parts[0];
  const auto first_y = parts[1];
  const auto halfway = tx + 0.5f * turn * first_x;
  const auto parts2 = bend(field, halfway, ty + 0.5f * turn * first_y);
  const auto bend_x = parts2[0];
  const auto bend_y = parts2[1];
  const auto norm = parts2[2];
  this->state = array_of(x + length * (tx + turn * (first_x + 2.0f * bend_x) * (1.0f / 6.0f)), y +
      length * (ty + turn * (first_y + 2.0f * bend_y) * (1.0f / 6.0f)), tx + turn * bend_x, ty + turn * bend_y, qop);

  const auto scattered = start.scattering * square(qop * norm) * norm;
  this->covariance[triangle(2u, 2u)] += scattered * (1.0f + square(tx)) + square(kBendError * turn * bend_x);
  this->covariance[triangle(3u, 3u)] += scattered * (1.0f + square(ty)) + square(kBendError * turn * bend_x);
  const auto focus = -turn * norm * halfway * field.y;
  const auto twist = turn * norm * field.z;
  const auto jacobian = Jacobian{length, focus, twist, array_of(length * bend_x, length * bend_y)};
  transport(this->covariance, jacobian);
  return jacobian;
}

// Where it lies across a plane.
GAINSMITH_INLINE Across Filter::across(const Plane& plane) const {
  auto shared = filled<5>(0.0f);
  GAINSMITH_UNROLL
  for (u32 k = 0; k < 5u; ++k) {
    shared[k] = plane.cos * this->covariance[triangle(0u, k)] + plane.sin * this->covariance[triangle(1u, k)];
  }
  const auto place = plane.cos * this->state[0] + plane.sin * this->state[1];
  return Across{place, plane.cos * shared[0] + plane.sin * shared[1], shared};
}

// Moves the state by `pull` times `shared`, and takes `shrink` times its square off the covariance.
GAINSMITH_INLINE void Filter::update(Array<float, 5> shared, float pull, float shrink) {
  GAINSMITH_UNROLL
  for (u32 i = 0; i < 5u; ++i) {
    this->state[i] += pull * shared[i];
    GAINSMITH_UNROLL
    for (u32 j = 0; j < i + 1; ++j) {
      this->covariance[triangle(i, j)] -= shrink * shared[i] * shared[j];
    }
  }
}

// The change of the two slopes along z over q/p, and the path for each mm of z.
GAINSMITH_INLINE Array<float, 3> bend(Vec3 field, float tx, float ty) {
  const auto norm = sqrt(1.0f + tx * tx + ty * ty);
  return array_of(norm * (ty * (tx * field.x + field.z) - (1.0f + tx * tx) * field.y),
      norm * ((1.0f + ty * ty) * field.x - tx * (ty * field.y + field.z)), norm);
}

// The mean field of a node's step at a point. Past the edge of the grid it is the same as on the edge.
GAINSMITH_INLINE Vec3 field_in(const Tables& tables, const Node& node, float x, float y) {
  if (node.field == kNone) {
    return Vec3{0.0f, 0.0f, 0.0f};
  }
  const auto column = clamp(x * node.density[0] + float(kGrid / 2), 0.0f, float(kGrid) - 1.001f);
  const auto row = clamp(y * node.density[1] + float(kGrid / 2), 0.0f, float(kGrid) - 1.001f);
  const auto right = column - float(u32(column));
  const auto up = row - float(u32(row));
  const auto corners = tables.field + (node.field + u32(row) * u32(kGrid) + u32(column));
  const auto below = corners[0].value.toward(corners[1].value, right);
  return below.toward(corners[kGrid].value.toward(corners[kGrid + 1].value, right), up);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
