// Binning: each layer's hits in rows of φ, and each row in columns along the layer.
//
// Translated from tracking/formulas/src/seeding/grid.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../math.cuh"
#include "point.cuh"
#include "tables.cuh"

namespace gainsmith::formulas::seeding {
GAINSMITH_FORMULAS_BEGIN

// The rows of a layer.
constexpr u32 kRows = 256;
// The columns of a row.
constexpr u32 kColumns = 32;
// A row has a start for each column, and its end.
constexpr u32 kRowStarts = kColumns + 1;
// The density of hits is averaged over a sector, which is so many rows of a column.
constexpr u32 kSectorRows = 32;
// A bin with more hits than this may be a hot spot, which has a density of its own.
constexpr float kOrdinary = 4.0f;

struct Grid;

// The bins of a layer that a window touches.
struct Bins {
  // The first row, and the one after the last. They count from a turn below φ = 0, so that they go on across ±π.
  Array<u32, 2> rows;
  // The first column, and the one after the last.
  Array<u32, 2> columns;

  GAINSMITH_INLINE static Bins around(const Layer& layer, float phi, float turn, Array<float, 2> along);
};

// The pixel hits of one event.
struct Grid {
  // The points. Those of a row stand together, in the order of their columns.
  const Point* points;
  // For each row of each layer: where its columns begin among the points, and its end.
  const u32* starts;

  GAINSMITH_INLINE Array<u32, 2> range(u32 layer, u32 row, const Bins& bins) const;
};

GAINSMITH_INLINE u32 bin_of(const Tables& tables, const Point& point);
GAINSMITH_INLINE u32 sector_of(u32 bin);
GAINSMITH_INLINE float density_at(const Tables& tables, const Point& point, u32 in_bin, u32 in_sector);
GAINSMITH_INLINE u32 row_of(float phi);
GAINSMITH_INLINE u32 column_of(const Layer& layer, float along);
GAINSMITH_INLINE u32 first_bin(u32 layer, u32 row);

// The bins within `turn` of an azimuth, and in a range along the layer.
GAINSMITH_INLINE Bins Bins::around(const Layer& layer, float phi, float turn, Array<float, 2> along) {
  return Bins{array_of(row_of(phi - turn), row_of(phi + turn) + 1),
      array_of(column_of(layer, along[0]), column_of(layer, along[1]) + 1)};
}

// The range of the points in one row of some bins.
GAINSMITH_INLINE Array<u32, 2> Grid::range(u32 layer, u32 row, const Bins& bins) const {
  const auto first = first_bin(layer, row);
  return array_of(this->starts[first + bins.columns[0]], this->starts[first + bins.columns[1]]);
}

// The position of a point's bin among the starts.
GAINSMITH_INLINE u32 bin_of(const Tables& tables, const Point& point) {
  const auto& layer = tables.layers[point.layer];
  return first_bin(point.layer, row_of(point.at.phi())) + column_of(layer, point.at.along(layer));
}

// The sector that a bin is part of.
GAINSMITH_INLINE u32 sector_of(u32 bin) {
  return bin / (kSectorRows * kRowStarts) * kColumns + bin % kRowStarts;
}

// The hits per mm² around a point, from the hits in its bin and in its sector.
GAINSMITH_INLINE float density_at(const Tables& tables, const Point& point, u32 in_bin, u32 in_sector) {
  const auto parts = tables.layers[point.layer].extent;
  const auto low = parts[0];
  const auto high = parts[1];
  const auto hits = max(float(in_sector) * (1.0f / float(kSectorRows)), 0.5f * (float(in_bin) - kOrdinary));
  return hits * float(kRows * kColumns) * recip(kTau * point.at.r * (high - low));
}

GAINSMITH_INLINE u32 row_of(float phi) {
  return interval((phi + kTau) * (float(kRows) / kTau), float(2 * kRows));
}

GAINSMITH_INLINE u32 column_of(const Layer& layer, float along) {
  return part_of(along, array_of(layer.extent[0], layer.extent[1]), float(kColumns));
}

GAINSMITH_INLINE u32 first_bin(u32 layer, u32 row) {
  return (layer * kRows + row % kRows) * kRowStarts;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::seeding
