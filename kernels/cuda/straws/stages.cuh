// The stages of the straw finder. Each has an index for every plane, event, anchor or segment of a batch, and none
// can overflow an array. `tracking/reco/src/straws/event.rs` takes one event through the same.
#pragma once

#include "fit.cuh"
#include "lines.cuh"
#include "link.cuh"

namespace gainsmith::straws {

// Finds where each plane's hits begin, and looks up their wires.
struct locate {
  GAINSMITH_FN static u32 size(const batch& b) { return b.events * (b.planes + 1); }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    const u32 own = index / (b.planes + 1), on = index % (b.planes + 1), begin = b.starts[own], end = b.starts[own + 1];
    const auto first_straw = [&](u32 of) { return of < b.planes ? b.detector.planes[of].first_straw : none; };
    u32 first = begin;
    for (u32 last = end; first < last;) {
      const u32 middle = first + (last - first) / 2;
      if (first_straw(on) > b.hits[middle].straw) first = middle + 1;
      else last = middle;
    }
    b.plane_starts[index] = static_cast<u16>(first - begin);
    for (u32 at = first; at < end && first_straw(on + 1) > b.hits[at].straw; ++at) {
      b.places[at] = b.detector.straws[b.hits[at].straw].place;
      b.line_bids[at] = b.track_bids[at] = 0;
    }
  }
};

// Lists each event's anchors side by side, with those before the magnet first.
struct enlist {
  GAINSMITH_FN static u32 size(const batch& b) { return b.events; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    u32 all = 0, rear = 0;
    for_anchors(b, index, [&](anchor own) { ++all, rear += own.is_rear; });
    u32 next = atomic_add(b.count->anchors, all);
    atomic_add(b.count->rear_anchors, rear);
    b.front[index] = {next, next + all - rear};
    for_anchors(b, index, [&](anchor own) { b.anchors[next++] = own; });
  }

  template <class Visit>
  GAINSMITH_FN static void for_anchors(const batch& b, u32 index, Visit visit) {
    for (unsigned char is_rear = 0; is_rear < 2; ++is_rear) {
      const view& planes = is_rear ? b.detector.common->rear : b.detector.common->front;
      for (unsigned char member = 0; member < planes.split; ++member) {
        const range own = b[index].of(planes.planes[member]);
        for (u32 at = own.begin; at < own.end; ++at) visit(anchor{index, static_cast<u16>(at), member, is_rear});
      }
    }
  }
};

// Each anchor draws its best line, which bids for its hits.
struct draw_lines {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->anchors; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    const anchor own = b.anchors[index];
    const view& planes = own.is_rear ? b.detector.common->rear : b.detector.common->front;
    line best = {};
    search<false>{b[own.event], planes, own.is_rear != 0, nullptr, best}.from(own.member, own.hit);
    b.lines[index] = best;
    if (best.score == 0) return;
    for (const u16 at : best.hits) {
      if (at != no_hit) atomic_max(b.line_bids[b.starts[own.event] + at], bid_of(best.score, own));
    }
  }
};

// Those lines stay that have won more than half of their hits.
struct judge_lines {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->anchors; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    const anchor from = b.anchors[index];
    line& own = b.lines[index];
    if (own.score == 0) return;
    int lead = 0;
    for (const u16 at : own.hits) {
      if (at != no_hit) lead += b.line_bids[b.starts[from.event] + at] == bid_of(own.score, from) ? 1 : -1;
    }
    if (lead <= 0) own.score = 0;
    else if (from.is_rear) b.segments[atomic_add(b.count->made.rear_lines, 1u)].anchor = index;
    else atomic_add(b.count->made.front_lines, 1u);
  }
};

struct add_skewed {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->made.rear_lines; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    segment& own = b.segments[index];
    const line x = b.lines[own.anchor];
    own.y = skewed_line(b[b.anchors[own.anchor].event], x, 0);
    if (own.y.score > 0) atomic_add(b.count->made.segments, 1u);
  }
};

// Each segment becomes a candidate, which bids for its hits.
struct follow_segments {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->made.rear_lines; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    const segment& own = b.segments[index];
    const anchor from = b.anchors[own.anchor];
    const range front = b.front[from.event];
    candidate& made = b.candidates[index];
    made.count = 0;
    if (own.y.score == 0) return;
    if (link::run(b[from.event], b.lines[own.anchor], own.y, b.lines + front.begin, front.end - front.begin, made)) {
      atomic_add(b.count->made.links, 1u);
    }
    if (made.count < b.detector.common->fewest) return;
    atomic_add(b.count->made.candidates, 1u);
    for (u32 k = 0; k < made.count; ++k) {
      atomic_max(b.track_bids[b.starts[from.event] + (made.hits[k] >> 1)], bid_of(made.score, from));
    }
  }
};

// A candidate that has won enough hits is a track of those.
struct collect_tracks {
  GAINSMITH_FN static u32 size(const batch& b) { return b.count->made.rear_lines; }

  GAINSMITH_FN static void run(const batch& b, u32 index, u32) {
    const anchor from = b.anchors[b.segments[index].anchor];
    const candidate& own = b.candidates[index];
    const auto has_won = [&](u32 k) { return b.track_bids[b.starts[from.event] + (own.hits[k] >> 1)] == bid_of(own.score, from); };
    row made = {from.event, {}};
    for (u32 k = 0; k < own.count; ++k) made.track.hits += has_won(k);
    if (made.track.hits < b.detector.common->fewest || 2 * made.track.hits <= own.count) return;
    made.track.first = atomic_add(b.count->track_hits, made.track.hits), made.track.score = own.score;
    for (u32 k = 0, next = made.track.first; k < own.count; ++k) {
      if (has_won(k)) b.track_hits[next++] = own.hits[k];
    }
    set_seed(b.detector, own, made.track);
    b.rows[atomic_add(b.count->rows, 1u)] = made;
  }
};

}  // namespace gainsmith::straws
