// The stages of the straw finder, which the plan in `generated/device/straws.cuh` names. Each has an index for every
// plane, event, anchor or segment of a batch.
#pragma once

#include "../chain/stages/generic_fit.cuh"
#include "../generated/device/straws.cuh"
#include "../generated/straws/ambiguity.cuh"
#include "../generated/straws/link.cuh"

namespace gainsmith::stages {

namespace straws = formulas::straws;
using device::ListedAnchor, device::StrawBatch;

GAINSMITH_FN straws::Hits hits_of(const StrawBatch& b, u32 event) {
  const device::Spectrometer& d = b.detector;
  const u32 first = b.starts[event];
  return {{*d.settings, d.straws, d.planes, d.nodes, d.field}, b.hits + first, b.places + first, b.plane_starts + u64{event} * (b.planes + 1)};
}

// Finds where each plane's hits begin, and looks up their wires.
struct locate_planes : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return b.events * (b.planes + 1); }

  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    const u32 event = index / (b.planes + 1), plane = index % (b.planes + 1), begin = b.starts[event], end = b.starts[event + 1];
    const auto first_straw = [&](u32 of) { return of < b.planes ? b.detector.planes[of].first_straw : kNone; };
    u32 first = begin;
    for (u32 last = end; first < last;) {
      const u32 middle = first + (last - first) / 2;
      if (first_straw(plane) > b.hits[middle].straw) first = middle + 1;
      else last = middle;
    }
    b.plane_starts[index] = u16(first - begin);
    for (u32 at = first; at < end && first_straw(plane + 1) > b.hits[at].straw; ++at) {
      b.places[at] = b.detector.straws[b.hits[at].straw].place;
      b.line_bids[at] = b.track_bids[at] = 0;
    }
  }
};

// Lists each event's anchors side by side, with those before the magnet first.
struct list_anchors : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return b.events; }

  GAINSMITH_FN static void run(const StrawBatch& b, u32 event, u32) {
    u32 all = 0, rear = 0;
    for_anchors(b, event, [&](ListedAnchor anchor) { ++all, rear += anchor.is_rear; });
    u32 next = atomic_add(b.count->anchors, all);
    atomic_add(b.count->rear_anchors, rear);
    b.front[event] = {next, next + all - rear};
    for_anchors(b, event, [&](ListedAnchor anchor) { b.anchors[next++] = anchor; });
  }

  template <class Visit>
  GAINSMITH_FN static void for_anchors(const StrawBatch& b, u32 event, Visit visit) {
    for (u8 is_rear = 0; is_rear < 2; ++is_rear) {
      const straws::View& view = is_rear ? b.detector.settings->rear : b.detector.settings->front;
      for (u8 member = 0; member < view.split; ++member) {
        const auto range = hits_of(b, event).on_plane(view.planes[member]);
        for (u32 hit = range[0]; hit < range[1]; ++hit) visit(ListedAnchor{event, u16(hit), member, is_rear});
      }
    }
  }
};

// Each anchor draws its best line, which bids for its hits.
struct draw_lines : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return b.count->anchors; }

  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    const ListedAnchor anchor = b.anchors[index];
    const straws::Line line = b.lines[index] = straws::upright_line(hits_of(b, anchor.event), anchor.is_rear, {anchor.member, anchor.hit});
    if (line.score == 0) return;
    for (const u16 hit : line.hits) {
      if (hit != straws::kNoHit) atomic_max(b.line_bids[b.starts[anchor.event] + hit], straws::bid_of(line.score, anchor.hit));
    }
  }
};

struct resolve_lines : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return b.count->anchors; }

  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    const ListedAnchor anchor = b.anchors[index];
    straws::Line& line = b.lines[index];
    if (line.score == 0) return;
    if (!straws::line_stays(line, straws::bid_of(line.score, anchor.hit), b.line_bids + b.starts[anchor.event])) line.score = 0;
    else if (anchor.is_rear) b.segments[atomic_add<u64>(b.count->made.rear_lines, 1)].anchor = index;
    else atomic_add<u64>(b.count->made.front_lines, 1);
  }
};

// The base of the stages that have an index for each line behind the magnet.
struct segment_stage : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return u32(b.count->made.rear_lines); }
};

struct add_skewed : segment_stage {
  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    device::Segment& segment = b.segments[index];
    const straws::Line x = b.lines[segment.anchor];
    segment.y = straws::skewed_line(hits_of(b, b.anchors[segment.anchor].event), x, 0);
    if (segment.y.score > 0) atomic_add<u64>(b.count->made.segments, 1);
  }
};

// Each segment becomes a candidate, which bids for its hits.
struct follow_segments : segment_stage {
  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    const device::Segment& segment = b.segments[index];
    const ListedAnchor anchor = b.anchors[segment.anchor];
    const auto front = b.front[anchor.event];
    straws::Candidate& made = b.candidates[index];
    made.count = 0;
    if (segment.y.score == 0) return;
    if (straws::link(hits_of(b, anchor.event), b.lines[segment.anchor], segment.y, b.lines + front[0], front[1] - front[0], made)) {
      atomic_add<u64>(b.count->made.links, 1);
    }
    if (made.count < b.detector.settings->fewest) return;
    atomic_add<u64>(b.count->made.candidates, 1);
    for (u32 k = 0; k < made.count; ++k) {
      atomic_max(b.track_bids[b.starts[anchor.event] + made.hits[k] / 2], straws::bid_of(made.score, anchor.hit));
    }
  }
};

// A candidate that has won enough hits is a track of those.
struct resolve_tracks : segment_stage {
  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    const ListedAnchor anchor = b.anchors[b.segments[index].anchor];
    const straws::Candidate& candidate = b.candidates[index];
    const u32 *bids = b.track_bids + b.starts[anchor.event], bid = straws::bid_of(candidate.score, anchor.hit);
    const u32 won = straws::hits_won(*b.detector.settings, candidate, bid, bids);
    if (won == 0) return;
    const u32 first = atomic_add(b.count->track_hits, won);
    for (u32 k = 0, next = first; k < candidate.count; ++k) {
      if (bids[candidate.hits[k] / 2] == bid) b.track_hits[next++] = candidate.hits[k];
    }
    const Start start = candidate.start_of_fit(hits_of(b, anchor.event).tables);
    b.rows[atomic_add(b.count->rows, 1u)] = {anchor.event, Track::unfitted(first, won, candidate.score, start)};
  }
};

// A track crosses the perigee, its hits, and the walls between them.
struct prepare_straw_tracks : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return b.generic.track_count; }

  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) {
    const device::Spectrometer& d = b.detector;
    const generic_arrays arrays = b.generic;
    const Track& track = b.rows[index].track;
    const u32 perigee = d.settings->straws, walls = d.settings->walls;
    const u32 first = u32(atomic_add<u64>(b.count->crossings, track.hits + walls + 1));
    u32 next = first;
    arrays.crossings[next++] = {perigee, 0, {}, {}, {}};
    for (u32 k = 0, plane = 0, wall = 0; k < track.hits; ++k) {
      const u16 sided = b.track_hits[track.first + k];
      const straws::DriftHit hit = b.hits[b.starts[b.rows[index].event] + sided / 2];
      while (plane + 1 < b.planes && d.planes[plane + 1].first_straw <= hit.straw) ++plane;
      for (; wall < walls && d.walls[wall][0] < d.planes[plane].z; ++wall) {
        arrays.crossings[next++] = {perigee + 1 + wall, d.walls[wall][1], {}, {}, {}};
      }
      const float distance = (sided % 2 ? hit.radius : -hit.radius) * d.planes[plane].sign;
      arrays.crossings[next++] = {hit.straw, d.planes[plane].x0, {{0, 1}, {1, 0}}, {distance, 0}, {hit.variance, 0, 0}};
    }
    arrays.put(index, track, first, next - first);
  }
};

struct collect_straw_fits : solo_stage {
  GAINSMITH_FN static u32 size(const StrawBatch& b, u32) { return b.generic.track_count; }
  GAINSMITH_FN static void run(const StrawBatch& b, u32 index, u32) { generic_arrays(b.generic).take(index, b.rows[index].track); }
};

}  // namespace gainsmith::stages
