// One event on the device: its input, the arrays that the stages fill, and their capacities.
//
// Whatever a stage makes, it places by an atomic counter. A counter goes on past its array's capacity while
// nothing more is written, so that the host can see how much room the event needs, and run it again.
#pragma once

#include "point.cuh"

namespace gainsmith::find {

constexpr u32 rows = 256, columns = 32, sector_rows = 32, buckets = 16;
constexpr u32 rounds = 8;
// An event is refused beyond these.
constexpr u64 max_doublets = 500'000'000, max_crowded_triplets = 1'000'000'000;
// The most words of `event::found` for each hit.
constexpr u32 words_per_hit = 7;

// `Counts` in `tracking/reco/src/seeding/found.rs` says what each means.
struct counts {
  u64 pixel_hits, doublets, triplets, fishbone_early, rejected_triplets, ntuplets, duplicates, shared_hits,
      undecided, rejected_ntuplets, tracks, fishbone_late;
};

struct counters {
  counts made;
  u64 doublets_tried, crowded_triplets_tried;
  u64 linked, words;

  GAINSMITH_FN u64 links() const { return linked & ~0u; }
  GAINSMITH_FN u64 roots() const { return linked >> 32; }
};

struct capacities {
  u32 doublets, links, roots;
};

// A pixel's bin, and its place among that bin's.
struct place {
  u32 bin, rank;
};

struct alignas(16) doublet {
  u32 inner;
  float curvature;  // Of the circle through the beam and both points. Positive turns anticlockwise.
  float cot;
  float inverse_length;  // Of its chord in the bending plane.
};

// Where a point's doublets stand, in buckets of where along the beam they point.
struct fan {
  u32 starts[buckets + 1];
  float inverse_length;  // The largest of theirs.
};

// A doublet in the graph.
struct node {
  u32 outer, first_link;
  // How many links it has, and whether a doublet further out links to it: before the selection, and after it.
  unsigned char had_links, was_continued, links, is_continued;
};

// A way inward from a doublet. One of no layers is none.
struct path {
  u64 choices;  // Which link it takes at each step, from the lowest bits up.
  unsigned short layers;
  unsigned short shared;  // Its hits that were taken when it was found: one at most.
  float score;
};

// A doublet from which n-tuplets are searched.
struct root {
  path best;
  u32 doublet, is_out;
};

struct event {
  tables detector;
  const hit* hits;
  counters* count;
  u32* starts;   // For each row of each layer: where its columns begin, and its end.
  u32* sectors;  // The hits of each column in each sector.
  // For each hit.
  place* places;
  point* points;
  fan* fans;
  u64* bids;
  u32* taken;
  u32* ntuplets;  // Where each begins in `found`.
  // Each n-tuplet as its number of hits, the bits of its score, and its hits.
  u32* found;
  // As many as `room` says.
  doublet* doublets;
  node* nodes;
  u32* links;
  root* roots;
  capacities room;
  u32 hit_count;

  GAINSMITH_FN u32 row_count() const { return detector.layer_count * rows; }

  // Each is 0 if the stage before had too little room.
  GAINSMITH_FN u32 doublet_count() const {
    const bool fits = count->doublets_tried <= max_doublets && count->made.doublets <= room.doublets;
    return fits ? static_cast<u32>(count->made.doublets) : 0;
  }

  GAINSMITH_FN u32 root_count() const {
    const bool fits = count->crowded_triplets_tried <= max_crowded_triplets && count->links() <= room.links &&
                      count->roots() <= room.roots;
    return fits ? static_cast<u32>(count->roots()) : 0;
  }
};

}  // namespace gainsmith::find
