// Many events on their way through the straw finder. An event has too few hits to keep a device busy.
//
// Translated from tracking/formulas/src/device/straws.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "generic_fit.cuh"
#include "../field.cuh"
#include "../straws/hits.cuh"
#include "../straws/lines.cuh"
#include "../straws/sweep.cuh"
#include "../straws/tables.cuh"
#include "../surface.cuh"
#include "../track.cuh"

namespace gainsmith::stages {
struct add_skewed;
struct collect_straw_fits;
struct draw_lines;
struct follow_segments;
struct list_anchors;
struct locate_planes;
struct prepare_straw_tracks;
struct resolve_lines;
struct resolve_tracks;
}

namespace gainsmith::formulas::device {
GAINSMITH_FORMULAS_BEGIN

using straws::DriftHit;
using straws::Line;

struct StrawCounters;
struct ListedAnchor;
struct Segment;
struct StrawBatch;

struct Spectrometer {
  straws::Settings* settings;
  straws::Straw* straws;
  straws::Plane* planes;
  straws::Node* nodes;
  FieldNode* field;
  // The z and the radiation lengths of each wall of passive material.
  Array<float, 2>* walls;
  // The surfaces of the straws, the perigee and the walls.
  Surface* surfaces;
};

struct StrawCounters {
  straws::Counts made;
  u32 anchors;
  u32 rear_anchors;
  u32 rows;
  u32 track_hits;
  u64 crossings;
};

// A hit in the first part of an upright view.
struct ListedAnchor {
  u32 event;
  u16 hit;
  u8 member;
  u8 is_rear;
};

// A track behind the magnet. Its line in x is its anchor's.
struct Segment {
  u32 anchor;
  Line y;
};

struct StrawBatch {
  Spectrometer detector;
  StrawCounters* count;
  // Where each event's hits begin, and their end.
  u32* starts;
  DriftHit* hits;
  // For each event: where each plane's hits begin among its own, and their end.
  u16* plane_starts;
  // For each event: the range of its anchors before the magnet.
  Array<u32, 2>* front;
  // For each hit: the place of its wire, and the highest bids of a line and of a track.
  float* places;
  u32* line_bids;
  u32* track_bids;
  ListedAnchor* anchors;
  // The line of each anchor.
  Line* lines;
  Segment* segments;
  // The candidate of each segment.
  straws::Candidate* candidates;
  Row* rows;
  u16* track_hits;
  GenericFit generic;
  u32 events;
  u32 planes;

  template <class Device> GAINSMITH_PLAN void list(Device& device, u32 events, u64 hit_count);
  template <class Device> GAINSMITH_PLAN void find(Device& device, const StrawCounters& listed);
  template <class Device> GAINSMITH_PLAN void prepare_generic_fit(Device& device, const StrawCounters& found,
      u32 walls);
  template <class Device> GAINSMITH_PLAN void collect_generic_fit(Device& device) const;
};

// Lists the anchors of so many events and hits. The counters must be zero.
template <class Device> GAINSMITH_PLAN void StrawBatch::list(Device& device, u32 events, u64 hit_count) {
  this->events = events;
  device.reserve(this->plane_starts, u64(events) * u64(this->planes + 1));
  device.reserve(this->front, u64(events));
  device.reserve(this->places, hit_count);
  device.reserve(this->line_bids, hit_count);
  device.reserve(this->track_bids, hit_count);
  device.reserve(this->anchors, hit_count);
  device.reserve(this->track_hits, hit_count);
  device.run(Tag<stages::locate_planes>{}, *this, 0u);
  device.run(Tag<stages::list_anchors>{}, *this, 0u);
}

// From the anchors that were counted to tracks. No buffer can overflow.
template <class Device> GAINSMITH_PLAN void StrawBatch::find(Device& device, const StrawCounters& listed) {
  device.reserve(this->lines, u64(listed.anchors));
  device.reserve(this->segments, u64(listed.rear_anchors));
  device.reserve(this->candidates, u64(listed.rear_anchors));
  device.reserve(this->rows, u64(listed.rear_anchors));
  device.run(Tag<stages::draw_lines>{}, *this, 0u);
  device.run(Tag<stages::resolve_lines>{}, *this, 0u);
  device.run(Tag<stages::add_skewed>{}, *this, 0u);
  device.run(Tag<stages::follow_segments>{}, *this, 0u);
  device.run(Tag<stages::resolve_tracks>{}, *this, 0u);
}

// Lays out the tracks that were counted for a generic kernel. Each also crosses the perigee and so many walls.
template <class Device> GAINSMITH_PLAN void StrawBatch::prepare_generic_fit(Device& device, const StrawCounters& found,
    u32 walls) {
  this->generic.reserve(device, found.rows, found.track_hits + found.rows * (walls + 1));
  device.run(Tag<stages::prepare_straw_tracks>{}, *this, 0u);
}

// Takes a generic kernel's results into the rows.
template <class Device> GAINSMITH_PLAN void StrawBatch::collect_generic_fit(Device& device) const {
  device.run(Tag<stages::collect_straw_fits>{}, *this, 0u);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::device
