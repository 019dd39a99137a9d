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
#include "../pass.cuh"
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
struct follow_loopers;
struct follow_seeds;
struct join_links;
struct list_loopers;
struct list_roots;
struct make_clusters;
struct make_doublets;
struct make_seeds;
struct place_bins;
struct place_runs;
struct prepare_tracks;
struct propose;
struct resolve_ambiguities;
struct resolve_loopers;
struct search_slabs;
struct select_links;
struct select_tracks;
struct settle;
struct sort_cells;
struct sort_seeds;
struct widen_hits;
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
// The sums of the stages' times.
constexpr u32 kBinning = 0;
constexpr u32 kDoublets = 1;
constexpr u32 kConnection = 2;
constexpr u32 kNtuplets = 3;
constexpr u32 kFollowing = 4;
constexpr u32 kAmbiguity = 5;
constexpr u32 kFit = 6;
constexpr u32 kVertices = 7;

struct Room;
struct PassCounters;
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
  ckf::Condition* conditions;
  ckf::Layer* layers;
  float* x0;
  u32* cell_starts;
  ckf::Footprint* footprints;
  u32* footprint_modules;
  FieldNode* field;
  // The present pass.
  Pass pass;
  ckf::Settings settings;
  // The most layers that any pass bins.
  u32 most_layers;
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

  GAINSMITH_INLINE Room joined(const Room& other) const;
};

// What one pass counts, or one search for loopers.
struct PassCounters {
  // The room that it takes.
  Room needed;
  u64 doublets_tried;
  u64 triplets_tried;
  u32 points;
  u32 entries;
  // The nodes that join in each round.
  Array<u32, kSeedingRounds> roots;
  // The paths that bid in it.
  Array<u32, kSeedingRounds> paths;
  // Those that win.
  Array<u32, kSeedingRounds> winners;
  // The seeds of each group.
  Array<u32, kGroups> groups;
};

struct Counters {
  seeding::Counts seeds;
  ckf::Counts tracks;
  PassCounters pass;
  // The most room that an earlier pass took.
  Room needed_before;
  // 1 if an earlier pass was too dense.
  u32 was_too_dense;
  // The length of the list of the tracks' hits. A looper's first hits stand in it twice.
  u32 listed_hits;
  // The rows among which loopers are sought: the first, and the one after the last.
  Array<u32, 2> looper_rows;
  u64 crossings;

  GAINSMITH_INLINE bool is_too_dense() const;
  GAINSMITH_INLINE void end_pass();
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
  // For each hit, whether a track has it.
  u8* used;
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
  // 1 if one selects the finished tracks.
  u32 selects_tracks;
  // The passes and the searches for loopers that have begun.
  u32 step;

  GAINSMITH_INLINE u32 row_count() const;
  GAINSMITH_INLINE u32 sector_count() const;
  GAINSMITH_INLINE u32 module_count() const;
  GAINSMITH_INLINE u64 most_tracks() const;
  GAINSMITH_INLINE void expect(u64 hits);
  template <class Device> GAINSMITH_PLAN void reserve(Device& device, u32 events, u32 hit_count, bool is_alone);
  GAINSMITH_INLINE bool had_room(const Counters& count);
  template <class Device> GAINSMITH_PLAN void cluster(Device& device) const;
  template <class Device> GAINSMITH_PLAN void allow_for_misalignment(Device& device, u32 hit_count);
  template <class Device> GAINSMITH_PLAN void find_tracks(Device& device, const Pass* passes, u32 count);
  template <class Device> GAINSMITH_PLAN void seed(Device& device, const Pass& pass);
  GAINSMITH_INLINE bool thins_links() const;
  template <class Device> GAINSMITH_PLAN void bin(Device& device);
  template <class Device> GAINSMITH_PLAN void follow(Device& device) const;
  template <class Device> GAINSMITH_PLAN void follow_loopers(Device& device);
  GAINSMITH_INLINE bool fits_electrons() const;
  template <class Device> GAINSMITH_PLAN void fit(Device& device) const;
  template <class Device> GAINSMITH_PLAN void select_tracks(Device& device) const;
  GAINSMITH_INLINE u32 slab_count() const;
  template <class Device> GAINSMITH_PLAN void reserve_vertices(Device& device, u64 tracks);
  template <class Device> GAINSMITH_PLAN void find_vertices(Device& device, u64 tracks);
  template <class Device> GAINSMITH_PLAN void prepare_generic_fit(Device& device, u32 tracks, u32 their_hits);
  template <class Device> GAINSMITH_PLAN void collect_generic_fit(Device& device) const;
};

GAINSMITH_INLINE bool suffices(u64& room, u64 needed);

// The larger of both in each buffer.
GAINSMITH_INLINE Room Room::joined(const Room& other) const {
  return Room{max(this->doublets, other.doublets), max(this->nodes, other.nodes), max(this->links, other.links),
      max(this->seeds, other.seeds), max(this->seed_hits, other.seed_hits), max(this->trail, other.trail)};
}

// Whether a lone event is refused. A batch of several is taken apart.
GAINSMITH_INLINE bool Counters::is_too_dense() const {
  return this->was_too_dense != 0 || this->pass.doublets_tried > kMaxDoublets ||
      this->pass.triplets_tried > kMaxTriplets;
}

// Keeps what the host must know of a pass, and clears the rest for the next.
GAINSMITH_INLINE void Counters::end_pass() {
  this->needed_before = this->needed_before.joined(this->pass.needed);
  this->was_too_dense = u32(this->is_too_dense());
  this->pass = PassCounters{};
}

GAINSMITH_INLINE u32 Batch::row_count() const {
  return this->events * this->detector.pass.seeding.layers * kRows;
}

GAINSMITH_INLINE u32 Batch::sector_count() const {
  return this->row_count() / kSectorRows * kColumns;
}

GAINSMITH_INLINE u32 Batch::module_count() const {
  return this->events * this->detector.settings.modules;
}

// A track has three hits or more, and shares none.
GAINSMITH_INLINE u64 Batch::most_tracks() const {
  return u64(this->hit_count) / 3;
}

// Asks for the room that so many hits take at a pile-up of 200, so that such a batch need not run twice.
GAINSMITH_INLINE void Batch::expect(u64 hits) {
  this->room.doublets = max(this->room.doublets, 20 * hits);
  this->room.nodes = max(this->room.nodes, 4 * hits);
  this->room.links = max(this->room.links, 4 * hits);
  this->room.seeds = max(this->room.seeds, hits / 12);
  this->room.seed_hits = max(this->room.seed_hits, hits);
  this->room.trail = max(this->room.trail, 32u);
}

// Sizes every buffer for so many events and hits. `is_alone` says that nothing else is in flight on the device.
template <class Device> GAINSMITH_PLAN void Batch::reserve(Device& device, u32 events, u32 hit_count, bool is_alone) {
  this->events = events;
  this->step = 0;
  this->detector.pass.seeding.layers = this->detector.most_layers;
  this->hit_count = hit_count;
  this->team_size = is_alone && events == 1 ? kLoneTeam : kBusyTeam;
  const auto all = u64(hit_count);
  this->expect(all);

  const auto room = this->room;
  const auto bins = u64(this->row_count() * kRowStarts);
  const auto sectors = u64(this->sector_count());
  const auto modules = u64(this->module_count());
  const auto tracks = this->most_tracks();
  device.reserve(this->count, 1u);
  device.reserve(this->used, all);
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
  device.reserve(this->rows, tracks);
  device.reserve(this->track_hits, 2 * all);
  GAINSMITH_UNROLL
  for (u32 parity = 0; parity < 2u; ++parity) {
    device.reserve(this->paths[parity], room.nodes);
    device.reserve(this->hit_bids[parity], all);
  }
}

// Whether the batch had enough room. Where it had not, that grows to a quarter more than it needed.
GAINSMITH_INLINE bool Batch::had_room(const Counters& count) {
  auto& room = this->room;
  const auto needed = count.needed_before.joined(count.pass.needed);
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

// Widens the errors of so many hits by their modules' misalignment. It is done once, however often the batch is run.
template <class Device> GAINSMITH_PLAN void Batch::allow_for_misalignment(Device& device, u32 hit_count) {
  this->hit_count = hit_count;
  if (this->detector.settings.is_misaligned != 0) {
    device.run(Tag<stages::widen_hits>{}, *this, 0u);
  }
}

// From hits to tracks in so many passes. They are then fitted by `fit` or by a generic kernel.
template <class Device> GAINSMITH_PLAN void Batch::find_tracks(Device& device, const Pass* passes, u32 count) {
  for (u32 number = 0; number < count; ++number) {
    const auto& pass = passes[number];
    this->seed(device, pass);
    this->follow(device);
    if (pass.ends_with_loopers != 0) {
      this->follow_loopers(device);
    }
  }
}

// Begins a pass, and goes from the hits that are left to its n-tuplets.
template <class Device> GAINSMITH_PLAN void Batch::seed(Device& device, const Pass& pass) {
  this->detector.pass = pass;
  this->detector.settings.pass = pass.ckf;
  this->bin(device);
  device.run(Tag<stages::make_doublets>{}, *this, 0u);
  device.run(Tag<stages::connect>{}, *this, 0u);
  device.run(Tag<stages::join_links>{}, *this, 0u);
  device.lap(kDoublets);
  if (this->thins_links()) {
    device.run(Tag<stages::select_links>{}, *this, 0u);
  }
  device.lap(kConnection);
  for (u32 round = 0; round < kSeedingRounds; ++round) {
    if (round < 2) {
      device.run(Tag<stages::list_roots>{}, *this, round);
    }
    device.run(Tag<stages::propose>{}, *this, round);
    device.run(Tag<stages::settle>{}, *this, round);
    device.run(Tag<stages::make_seeds>{}, *this, round);
  }
  device.lap(kNtuplets);
}

// Whether a classifier selects the triplets of the present pass. It knows only those of the first.
GAINSMITH_INLINE bool Batch::thins_links() const {
  return this->selects_triplets != 0 && this->detector.pass.is_first();
}

template <class Device> GAINSMITH_PLAN void Batch::bin(Device& device) {
  device.run(Tag<stages::clear_bins>{}, *this, 0u);
  device.run(Tag<stages::count_hits>{}, *this, 0u);
  device.run(Tag<stages::place_bins>{}, *this, 0u);
  device.run(Tag<stages::fill_bins>{}, *this, 0u);
  device.lap(kBinning);
  this->step += 1;
}

template <class Device> GAINSMITH_PLAN void Batch::follow(Device& device) const {
  device.run(Tag<stages::sort_seeds>{}, *this, 0u);
  device.run(Tag<stages::follow_seeds>{}, *this, 0u);
  device.lap(kFollowing);
  for (u32 round = 0; round < kAmbiguityRounds; ++round) {
    device.run(Tag<stages::resolve_ambiguities>{}, *this, round);
  }
  device.lap(kAmbiguity);
}

// It bins no points, since it makes no seeds.
template <class Device> GAINSMITH_PLAN void Batch::follow_loopers(Device& device) {
  this->detector.pass.seeding.layers = 0;
  this->bin(device);
  device.run(Tag<stages::list_loopers>{}, *this, 0u);
  device.run(Tag<stages::follow_loopers>{}, *this, 0u);
  for (u32 round = 0; round < kAmbiguityRounds; ++round) {
    device.run(Tag<stages::resolve_loopers>{}, *this, round);
  }
  device.lap(kFollowing);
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
  device.lap(kFit);
}

// Leaves no hits to the fitted tracks that the selector rejects.
template <class Device> GAINSMITH_PLAN void Batch::select_tracks(Device& device) const {
  if (this->selects_tracks != 0) {
    device.run(Tag<stages::select_tracks>{}, *this, 0u);
  }
}

GAINSMITH_INLINE u32 Batch::slab_count() const {
  return this->events * this->detector.settings.slabs;
}

// Sizes the buffers of the search for vertices among so many tracks.
template <class Device> GAINSMITH_PLAN void Batch::reserve_vertices(Device& device, u64 tracks) {
  const auto slabs = u64(this->slab_count());
  device.reserve(this->approaches, tracks);
  device.reserve(this->slabs, slabs);
}

// From at most so many fitted tracks to their primary vertices.
template <class Device> GAINSMITH_PLAN void Batch::find_vertices(Device& device, u64 tracks) {
  this->reserve_vertices(device, tracks);
  device.run(Tag<stages::approach_beam>{}, *this, 0u);
  device.run(Tag<stages::search_slabs>{}, *this, 0u);
  device.run(Tag<stages::choose_vertices>{}, *this, 0u);
  device.lap(kVertices);
}

// Lays out so many tracks with so many hits for a generic kernel. Each also crosses the perigee and the beam pipe.
template <class Device> GAINSMITH_PLAN void Batch::prepare_generic_fit(Device& device, u32 tracks, u32 their_hits) {
  this->generic.reserve(device, tracks, their_hits + 2 * tracks);
  device.run(Tag<stages::prepare_tracks>{}, *this, 0u);
}

// Takes a generic kernel's results into the rows.
template <class Device> GAINSMITH_PLAN void Batch::collect_generic_fit(Device& device) const {
  device.run(Tag<stages::collect_fits>{}, *this, 0u);
  device.lap(kFit);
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
