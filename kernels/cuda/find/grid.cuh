// Binning: each layer's hits in rows of φ, and each row in columns along the layer.
#pragma once

#include "event.cuh"

namespace gainsmith::find {

// A part of a layer.
struct window {
  u32 layer;
  float phi[2], along[2];
};

// Counted from a whole turn below 0, so that a window's rows follow each other across ±π.
GAINSMITH_FN u32 row_of(float phi) { return interval_of((phi + tau) * (rows / tau), 2 * rows); }

GAINSMITH_FN u32 first_bin(u32 layer, u32 row) { return (layer * rows + row % rows) * (columns + 1); }

GAINSMITH_FN u32 sector_of(u32 bin) { return bin / (sector_rows * (columns + 1)) * columns + bin % (columns + 1); }

// Calls `visit(begin, end)` with the points of each row that a window touches.
template <class Visit>
GAINSMITH_FN void for_rows_around(const event& e, const window& w, Visit visit) {
  const layer& own = e.detector.layers[w.layer];
  const u32 low = own.part(w.along[0], columns), high = own.part(w.along[1], columns);
  for (u32 row = row_of(w.phi[0]), last = row_of(w.phi[1]); row <= last; ++row) {
    const u32* starts = e.starts + first_bin(w.layer, row);
    visit(starts[low], starts[high + 1]);
  }
}

struct clear_bins {
  GAINSMITH_FN static u32 size(const event& e) { return e.row_count() * (columns + 1); }

  GAINSMITH_FN static void run(const event& e, u32 bin, u32) {
    e.starts[bin] = 0;
    if (bin < e.row_count() / sector_rows * columns) e.sectors[bin] = 0;
    if (bin == 0) *e.count = {};
  }
};

struct count_bins {
  GAINSMITH_FN static u32 size(const event& e) { return e.hit_count; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    e.bids[index] = e.taken[index] = 0;
    if (!is_pixel(e.detector, e.hits[index])) return;
    const point p = locate(e.detector, e.hits[index], index);
    const layer& own = e.detector.layers[p.layer];
    const u32 bin = first_bin(p.layer, row_of(p.phi())) + own.part(p.along(own), columns);
    e.places[index] = {bin, atomic_add(e.starts[bin], 1u)};
    atomic_add(e.sectors[sector_of(bin)], 1u);
  }
};

struct place_rows {
  GAINSMITH_FN static u32 size(const event& e) { return e.row_count(); }

  GAINSMITH_FN static void run(const event& e, u32 row, u32) {
    u32 *starts = e.starts + row * (columns + 1), sizes[columns], total = 0;
    for (u32 column = 0; column < columns; ++column) total += sizes[column] = starts[column];
    u32 start = starts[0] = static_cast<u32>(atomic_add<u64>(e.count->made.pixel_hits, total));
    for (u32 column = 0; column < columns; ++column) starts[column + 1] = start += sizes[column];
  }
};

struct fill_bins {
  GAINSMITH_FN static u32 size(const event& e) { return e.hit_count; }

  GAINSMITH_FN static void run(const event& e, u32 index, u32) {
    if (!is_pixel(e.detector, e.hits[index])) return;
    point p = locate(e.detector, e.hits[index], index);
    const u32 bin = e.places[index].bin;
    const layer& own = e.detector.layers[p.layer];
    // A bin with more than four hits may be a hot spot, which has a density of its own.
    const float crowd = static_cast<float>(e.starts[bin + 1] - e.starts[bin]) - 4.0f;
    const float hits = fmaxf(static_cast<float>(e.sectors[sector_of(bin)]) / sector_rows, 0.5f * crowd);
    p.density = hits / (tau * p.r * (own.extent[1] - own.extent[0]) / (rows * columns));
    e.points[e.starts[bin] + e.places[index].rank] = p;
  }
};

}  // namespace gainsmith::find
