// Several events on their way through the chain.
//
// Whatever a stage makes, it places by an atomic counter. A counter goes on past its buffer's room while nothing more is
// written, so that the host can see how much room the batch needs, and run it again.
//
// Translated from tracking/formulas/src/device/chain.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../../primitives.cuh"
#include "../capacities.cuh"
#include "../ckf/ambiguity.cuh"
#include "../ckf/hits.cuh"
#include "../ckf/replay.cuh"
#include "../ckf/search.cuh"
#include "../ckf/tables.cuh"
#include "clustering.cuh"
#include "generic_fit.cuh"
#include "../field.cuh"
#include "../seeding/doublet.cuh"
#include "../seeding/graph.cuh"
#include "../seeding/grid.cuh"
#include "../seeding/point.cuh"
#include "../seeding/search.cuh"
#include "../seeding/tables.cuh"
#include "../surface.cuh"
#include "../track.cuh"
#include "../vertices/approach.cuh"
#include "../vertices/slab.cuh"

namespace gainsmith::stages {
struct approach_beam;
struct choose_vertices;
struct clear_bins;
struct clear_runs;
struct collect_fits;
struct connect;
struct count_cells;
struct count_hits;
struct fill_bins;
struct fill_runs;
struct fit_electrons;
struct fit_tracks;
struct follow_seeds;
struct join_links;
struct list_roots;
struct make_clusters;
struct make_doublets;
struct make_seeds;
struct place_bins;
struct place_runs;
struct prepare_tracks;
struct propose;
struct resolve_ambiguities;
struct search_slabs;
struct select_links;
struct settle;
struct sort_cells;
struct sort_seeds;
}

namespace gainsmith::formulas::device {
GAINSMITH_FORMULAS_BEGIN

using ckf::Candidate;
using ckf::Entry;
using ckf::Occupancy;
using ckf::Seed;
using ckf::kAmbiguityRounds;
using ckf::kGroups;
using ckf::kModuleStarts;
using seeding::Doublet;
using seeding::Link;
using seeding::Node;
using seeding::Path;
using seeding::Place;
using seeding::Point;
using seeding::kColumns;
using seeding::kRowStarts;
using seeding::kRows;
using seeding::kSectorRows;
using vertices::Approach;
using vertices::Slab;

// A point's doublets are sorted into so many buckets, by where along the beam they point.
constexpr u32 kBuckets = 14;
// The threads that work on one seed of a lone event.
constexpr u32 kLoneTeam = 4;
// The threads that follow one seed where other events fill the device.
constexpr u32 kBusyTeam = 1;

struct Room;
struct Counters;
struct Ranks;
struct DoubletRange;
struct InwardDoublet;
struct Batch;

// The tables of the seeding and of the CKF.
struct Detector {
  Surface* pixel_surfaces;
  seeding::Layer* pixel_layers;
  seeding::Pair* pairs;
  Surface* surfaces;
  Edges* edges;
  ckf::Layer* layers;
  float* x0;
  u32* cell_starts;
  ckf::Footprint* footprints;
  u32* footprint_modules;
  FieldNode* field;
  seeding::Cuts cuts;
  ckf::Settings settings;
  u32 padding;
};

// The elements that there is room for, in the buffers whose size the hits alone do not give.
struct Room {
  u64 doublets;
  u64 nodes;
  u64 links;
  u64 seeds;
  u64 seed_hits;
  // The hits of one track.
  u64 trail;
};

struct Counters {
  seeding::Counts seeds;
  ckf::Counts tracks;
  // The room that the batch takes.
  Room needed;
  u64 doublets_tried;
  u64 triplets_tried;
  u32 entries;
  u32 crossings;
  // The nodes that join in each round.
  Array<u32, kSeedingRounds> roots;
  // The paths that bid in it.
  Array<u32, kSeedingRounds> paths;
  // Those that win.
  Array<u32, kSeedingRounds> winners;
  // The seeds of each group.
  Array<u32, kGroups> groups;

  GAINSMITH_INLINE bool is_too_dense() const;
};

// Where a hit goes among the points and among the entries.
struct alignas(16) Ranks {
  // Its bin, or `NONE` if it is no pixel hit.
  u32 bin;
  u32 in_bin;
  u32 stripe;
  u32 in_stripe;
};

// Where a point's doublets stand.
struct alignas(16) DoubletRange {
  Array<u32, kBuckets + 1> starts;
  // The largest among them.
  float inverse_length;
};

// A doublet, as its outer point has it.
struct alignas(16) InwardDoublet {
  Doublet doublet;
  u32 inner;
};

struct Batch {
  Detector detector;
  Counters* count;
  // Where each event's hits begin, and their end. A track counts its hits from its event's first.
  u32* starts;
  Hit* hits;
  u32* bin_starts;
  u32* sectors;
  u32* module_starts;
  Occupancy* occupancies;
  Ranks* ranks;
  Entry* entries;
  u32* entry_hits;
  Point* points;
  // The places of the points once more, side by side for the search for doublets.
  Place* places;
  u32* point_events;
  DoubletRange* ranges;
  InwardDoublet* doublets;
  // For each doublet: first its outer point, and once it is connected its node or `NONE`.
  u32* doublet_nodes;
  Node* nodes;
  Link* links;
  // For each node, whether one further out links to it: before the selector, and after it.
  Array<u8, 2>* continued;
  u32* roots;
  // The paths that bid, in the even rounds and in the odd.
  Array<Path*, 2> paths;
  Path* winners;
  u64* point_bids;
  u8* taken;
  Seed* seeds;
  u32* seed_hits;
  // For each seed: its group, and its place in that.
  Array<u32, 2>* seed_ranks;
  Seed* sorted_seeds;
  Candidate* candidates;
  // Three trails for each seed.
  u32* trails;
  // The bids for each hit, in the even rounds and in the odd.
  Array<u64*, 2> hit_bids;
  Row* rows;
  u32* track_hits;
  Approach* approaches;
  // The slabs of each event in turn.
  Slab* slabs;
  GenericFit generic;
  Clustering clustering;
  Room room;
  u32 events;
  u32 hit_count;
  // The threads that follow one seed, where the device has teams.
  u32 team_size;
  // 1 if a classifier selects the triplets.
  u32 selects_triplets;

  GAINSMITH_INLINE u32 row_count() const;
  GAINSMITH_INLINE u32 sector_count() const;
  GAINSMITH_INLINE u32 module_count() const;
  template <class Device> GAINSMITH_PLAN void reserve(Device& device, u32 events, u32 hit_count, bool is_alone);
  GAINSMITH_INLINE bool had_room(const Counters& count);
  template <class Device> GAINSMITH_PLAN void cluster(Device& device) const;
  template <class Device> GAINSMITH_PLAN void seed(Device& device) const;
  template <class Device> GAINSMITH_PLAN void follow(Device& device) const;
  GAINSMITH_INLINE bool fits_electrons() const;
  template <class Device> GAINSMITH_PLAN void fit(Device& device) const;
  GAINSMITH_INLINE u32 slab_count() const;
  template <class Device> GAINSMITH_PLAN void find_vertices(Device& device, u64 tracks);
  template <class Device> GAINSMITH_PLAN void prepare_generic_fit(Device& device, u32 tracks, u32 their_hits);
  template <class Device> GAINSMITH_PLAN void collect_generic_fit(Device& device) const;
};

GAINSMITH_INLINE bool suffices(u64& room, u64 needed);

// Whether a lone event is refused. A batch of several is taken apart.
GAINSMITH_INLINE bool Counters::is_too_dense() const {
  return this->doublets_tried > kMaxDoublets || this->triplets_tried > kMaxTriplets;
}

GAINSMITH_INLINE u32 Batch::row_count() const {
  return this->events * this->detector.cuts.layers * kRows;
}

GAINSMITH_INLINE u32 Batch::sector_count() const {
  return this->row_count() / kSectorRows * kColumns;
}

GAINSMITH_INLINE u32 Batch::module_count() const {
  return this->events * this->detector.settings.modules;
}

// Sizes every buffer for so many events and hits. `is_alone` says that nothing else is in flight on the device.
template <class Device> GAINSMITH_PLAN void Batch::reserve(Device& device, u32 events, u32 hit_count, bool is_alone) {
  this->events = events;
  this->hit_count = hit_count;
  this->team_size = is_alone && events == 1 ? kLoneTeam : kBusyTeam;
  // These suffice at a pile-up of 200, so that such a batch need not run twice.
  const auto all = u64(hit_count);
  this->room.doublets = max(this->room.doublets, 20 * all);
  this->room.nodes = max(this->room.nodes, 4 * all);
  this->room.links = max(this->room.links, 4 * all);
  this->room.seeds = max(this->room.seeds, all / 12);
  this->room.seed_hits = max(this->room.seed_hits, all);
  this->room.trail = max(this->room.trail, 32u);

  const auto room = this->room;
  const auto bins = u64(this->row_count() * kRowStarts);
  const auto sectors = u64(this->sector_count());
  const auto modules = u64(this->module_count());
  device.reserve(this->count, 1u);
  device.reserve(this->bin_starts, bins);
  device.reserve(this->sectors, sectors);
  device.reserve(this->module_starts, modules * u64(kModuleStarts));
  device.reserve(this->occupancies, modules);
  device.reserve(this->ranks, all);
  device.reserve(this->entries, all);
  device.reserve(this->entry_hits, all);
  device.reserve(this->points, all);
  device.reserve(this->places, all);
  device.reserve(this->point_events, all);
  device.reserve(this->ranges, all);
  device.reserve(this->doublets, room.doublets);
  device.reserve(this->doublet_nodes, room.doublets);
  device.reserve(this->nodes, room.nodes);
  device.reserve(this->links, room.links);
  device.reserve(this->continued, room.nodes);
  device.reserve(this->roots, room.nodes);
  device.reserve(this->winners, room.nodes);
  device.reserve(this->point_bids, all);
  device.reserve(this->taken, all);
  device.reserve(this->seeds, room.seeds);
  device.reserve(this->seed_hits, room.seed_hits);
  device.reserve(this->seed_ranks, room.seeds);
  device.reserve(this->sorted_seeds, room.seeds);
  device.reserve(this->candidates, room.seeds);
  device.reserve(this->trails, 3 * room.seeds * room.trail);
  device.reserve(this->rows, room.seeds);
  device.reserve(this->track_hits, all);
  GAINSMITH_UNROLL
  for (u32 parity = 0; parity < 2u; ++parity) {
    device.reserve(this->paths[parity], room.nodes);
    device.reserve(this->hit_bids[parity], all);
  }
}

// Whether the batch had enough room. Where it had not, that grows to a quarter more than it needed.
GAINSMITH_INLINE bool Batch::had_room(const Counters& count) {
  auto& room = this->room;
  const auto& needed = count.needed;
  return suffices(room.doublets, needed.doublets) & suffices(room.nodes, needed.nodes) &
      suffices(room.links, needed.links) & suffices(room.seeds, needed.seeds) &
      suffices(room.seed_hits, needed.seed_hits) & suffices(room.trail, needed.trail);
}

// From the cells of a lone event to its hits.
template <class Device> GAINSMITH_PLAN void Batch::cluster(Device& device) const {
  device.run(Tag<stages::clear_runs>{}, *this, 0u);
  device.run(Tag<stages::count_cells>{}, *this, 0u);
  device.run(Tag<stages::place_runs>{}, *this, 0u);
  device.run(Tag<stages::fill_runs>{}, *this, 0u);
  device.run(Tag<stages::sort_cells>{}, *this, 0u);
  device.run(Tag<stages::make_clusters>{}, *this, 0u);
}

// From hits to n-tuplets.
template <class Device> GAINSMITH_PLAN void Batch::seed(Device& device) const {
  device.run(Tag<stages::clear_bins>{}, *this, 0u);
  device.run(Tag<stages::count_hits>{}, *this, 0u);
  device.run(Tag<stages::place_bins>{}, *this, 0u);
  device.run(Tag<stages::fill_bins>{}, *this, 0u);
  device.lap();
  device.run(Tag<stages::make_doublets>{}, *this, 0u);
  device.run(Tag<stages::connect>{}, *this, 0u);
  device.run(Tag<stages::join_links>{}, *this, 0u);
  device.lap();
  if (this->selects_triplets != 0) {
    device.run(Tag<stages::select_links>{}, *this, 0u);
  }
  device.lap();
  for (u32 round = 0; round < kSeedingRounds; ++round) {
    if (round < 2) {
      device.run(Tag<stages::list_roots>{}, *this, round);
    }
    device.run(Tag<stages::propose>{}, *this, round);
    device.run(Tag<stages::settle>{}, *this, round);
    device.run(Tag<stages::make_seeds>{}, *this, round);
  }
  device.lap();
}

// From n-tuplets to tracks, which are then fitted by `fit` or by a generic kernel.
template <class Device> GAINSMITH_PLAN void Batch::follow(Device& device) const {
  device.run(Tag<stages::sort_seeds>{}, *this, 0u);
  device.run(Tag<stages::follow_seeds>{}, *this, 0u);
  device.lap();
  for (u32 round = 0; round < kAmbiguityRounds; ++round) {
    device.run(Tag<stages::resolve_ambiguities>{}, *this, round);
  }
  device.lap();
}

// Whether the tables are for electrons.
GAINSMITH_INLINE bool Batch::fits_electrons() const {
  return this->detector.settings.radiation > 0.0f;
}

// The chain's own fit.
template <class Device> GAINSMITH_PLAN void Batch::fit(Device& device) const {
  if (this->fits_electrons()) {
    device.run(Tag<stages::fit_electrons>{}, *this, 0u);
  } else {
    device.run(Tag<stages::fit_tracks>{}, *this, 0u);
  }
}

GAINSMITH_INLINE u32 Batch::slab_count() const {
  return this->events * this->detector.settings.slabs;
}

// From so many fitted tracks to their primary vertices.
template <class Device> GAINSMITH_PLAN void Batch::find_vertices(Device& device, u64 tracks) {
  const auto slabs = u64(this->slab_count());
  device.reserve(this->approaches, tracks);
  device.reserve(this->slabs, slabs);
  device.run(Tag<stages::approach_beam>{}, *this, 0u);
  device.run(Tag<stages::search_slabs>{}, *this, 0u);
  device.run(Tag<stages::choose_vertices>{}, *this, 0u);
}

// Lays out so many tracks with so many hits for a generic kernel. Each also crosses the perigee and the beam pipe.
template <class Device> GAINSMITH_PLAN void Batch::prepare_generic_fit(Device& device, u32 tracks, u32 their_hits) {
  this->generic.reserve(device, tracks, their_hits + 2 * tracks);
  device.run(Tag<stages::prepare_tracks>{}, *this, 0u);
}

// Takes a generic kernel's results into the rows.
template <class Device> GAINSMITH_PLAN void Batch::collect_generic_fit(Device& device) const {
  device.run(Tag<stages::collect_fits>{}, *this, 0u);
}

GAINSMITH_INLINE bool suffices(u64& room, u64 needed) {
  const auto is_enough = needed <= room;
  if (!is_enough) {
    room = needed + needed / 4;
  }
  return is_enough;
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas::device
