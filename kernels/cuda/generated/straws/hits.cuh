// The hits of one event, plane by plane.
//
// Translated from tracking/formulas/src/straws/hits.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::straws {
GAINSMITH_FORMULAS_BEGIN

struct Hits;

// A straw that fired.
struct DriftHit {
  // The index of the straw in the tables.
  u32 straw;
  // The drift radius in mm, which is not negative.
  float radius;
  // The variance of the drift radius in mm².
  float variance;
};

// An event's hits, in the order of their straws.
struct Hits {
  // The spectrometer.
  Tables tables;
  // The hits.
  const DriftHit* all;
  // The place of each hit's wire across its plane.
  const float* places;
  // Where each plane's hits begin, and their end.
  const u16* starts;

  GAINSMITH_INLINE Array<u32, 2> on_plane(u32 plane) const;
  GAINSMITH_INLINE Array<u32, 2> near(u32 plane, float place, float reach) const;
};

// The range of a plane's hits.
GAINSMITH_INLINE Array<u32, 2> Hits::on_plane(u32 plane) const {
  return array_of(u32(this->starts[plane]), u32(this->starts[plane + 1]));
}

// The range of those whose wires lie within `reach` of a place.
GAINSMITH_INLINE Array<u32, 2> Hits::near(u32 plane, float place, float reach) const {
  const auto parts = this->on_plane(plane);
  auto first = parts[0];
  const auto end = parts[1];
  auto left = end - first;
  GAINSMITH_ROLLED
  while (left > 1) {
    const auto half = left / 2;
    first += half * u32(this->places[first + half] < place - reach);
    left -= half;
  }
  first += u32(left > 0 && this->places[first] < place - reach);
  auto last = first;
  GAINSMITH_ROLLED
  while (last < end && this->places[last] <= place + reach) {
    last += 1;
  }
  return array_of(first, last);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::straws
