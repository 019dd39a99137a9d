// Many events on their way through the stages. An event has too few hits to keep a device busy.
#pragma once

#include "../follow/event.cuh"
#include "tables.cuh"

namespace gainsmith::straws {

constexpr u16 no_hit = 0xffff;
// A steep track can cross two straws of a plane.
constexpr u32 per_plane = 2;

// A straw that fired.
struct hit {
  u32 straw;  // Its position among the tables' straws.
  float radius, variance;
};

// A track that was found. Until it is fitted it holds the seed of its fit.
struct row {
  u32 event;
  follow::track track;
};

// A hit in the first part of an upright view, from which lines are drawn.
struct anchor {
  u32 event;
  u16 hit;
  unsigned char member, is_rear;
};

// A line in x and z, or in y and z.
struct line {
  float z, place, slope;  // At the mean of its hits, where the two are not correlated.
  float variance[2];
  float qop;    // That for which it allows.
  float score;  // 0 if there is none.
  u16 hits[max_view];

  GAINSMITH_FN float at(float where) const { return place + slope * (where - z); }
  GAINSMITH_FN float variance_at(float where) const { return variance[0] + variance[1] * square(where - z); }
};

// A track behind the magnet. Its line in x is its anchor's.
struct segment {
  u32 anchor;
  line y;
};

struct candidate {
  float state[5];      // At the target.
  float variances[3];  // Those of its place, its slope and its q/p there. Of x and y, the worse counts.
  float score;
  u32 count;
  u16 hits[per_plane * max_planes];  // As `batch::track_hits` has them.
};

struct counts {
  u32 front_lines, rear_lines, segments, links, candidates;
};

struct counters {
  counts made;
  u32 anchors, rear_anchors, rows, track_hits, crossings;
};

struct range {
  u32 begin, end;
};

// The score in sixteenths, and below it the hit that the bidder began with, so that no two bids are equal.
GAINSMITH_FN u32 bid_of(float score, anchor from) {
  return static_cast<u32>(fminf(fmaxf(16 * score, 1), 65535)) << 16 | from.hit;
}

// One event's hits, plane by plane.
struct event {
  const tables& detector;
  const hit* hits;
  const float* places;
  const u16* starts;

  GAINSMITH_FN range of(u32 plane) const { return {starts[plane], starts[plane + 1]}; }

  // Those of a plane whose wires lie within `reach` of a place.
  GAINSMITH_FN range near(u32 plane, float place, float reach) const {
    const u32 end = starts[plane + 1];
    u32 first = starts[plane];
    if (u32 left = end - first) {
      for (u32 half; (half = left / 2) > 0; left -= half) first += places[first + half] < place - reach ? half : 0;
      first += places[first] < place - reach;
    }
    u32 last = first;
    while (last < end && places[last] <= place + reach) ++last;
    return {first, last};
  }
};

struct batch {
  tables detector;
  const u32* starts;  // Where each event's hits begin, and their end.
  const hit* hits;    // Each event's are in the order of their straws.
  counters* count;
  u16* plane_starts;    // For each event: where each plane's hits begin among its own, and their end.
  range* front;         // For each event: its anchors before the magnet.
  float* places;        // For each hit: that of its wire,
  u32* line_bids;       // the highest bid of a line,
  u32* track_bids;      // and that of a track.
  anchor* anchors;      // No more than hits.
  line* lines;          // For each anchor.
  segment* segments;    // No more than anchors behind the magnet.
  candidate* candidates;  // For each segment.
  row* rows;              // No more than segments.
  // Twice the position of a hit among its event's, and one more if the track passes at a larger place than the wire's.
  u16* track_hits;
  fit::crossing* crossings;
  fit::track* seeds;  // For each row.
  fit::result* results;
  u32 events, planes;

  GAINSMITH_FN event operator[](u32 index) const {
    return {detector, hits + starts[index], places + starts[index], plane_starts + u64{index} * (planes + 1)};
  }
};

}  // namespace gainsmith::straws
