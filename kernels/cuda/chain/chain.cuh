// The whole chain for your own program, from an event's hits to its fitted tracks. Include this file.
//
//   std::ifstream tables("tables.bin", std::ios::binary);  // From `gainsmith headers`.
//   selector::reconstruction<chain::tables_field> chain(tables);  // Of `selector.cuh` and `field.cuh`.
//   const chain::tracks found = chain.reconstruct(hits);
//
// It runs on the back end that `layer/queue.cuh` chooses. An object takes one event or one batch at a time. For several
// in flight, give each thread its own. Every failure is a `std::runtime_error`, or else the back end's own exception.
#pragma once

#include <algorithm>
#include <istream>
#include <vector>

#include "../fit/work.cuh"
#include "plan.cuh"
#include "resident.cuh"
#include "tables_file.cuh"

namespace gainsmith::chain {

using cell = formulas::Cell;
using cluster = formulas::device::Cluster;
using readout = formulas::Readout;
using stages::cuts_alone;

constexpr float pion_mass = 0.13957039f;
// The most events of a batch, and the most hits of all of them.
constexpr size_t max_batch_events = 256, max_batch_hits = 16'000'000;

struct tracks {
  std::vector<track> rows;
  std::vector<u32> hits;  // Positions among the event's hits. Each track's run from the inside out.
  // The slabs of the search for vertices, if the tables were written with `--vertices`.
  std::vector<formulas::vertices::Slab> slabs = {};

  // The primary vertex of one of the rows, or null if it has none.
  const vertex* vertex_of(const track& row) const {
    if (row.vertex == formulas::kNone) return nullptr;
    return &slabs.at(row.vertex / formulas::kMaxSlabVertices).vertices[row.vertex % formulas::kMaxSlabVertices];
  }
};

// `Field` and `Gain` are those of the last fit, whose energy loss is that of the tables.
// The others are networks, which `selector.cuh` names: the classifiers of the selector, and the one for electrons.
// Tables that were written for electrons always take the chain's own fit.
template <class Field, class Gain = fit::closed_form, class Triplets = cuts_alone, class Ntuplets = cuts_alone,
          class Electrons = electron::plain_fit, class LaterNtuplets = cuts_alone, class Tracks = cuts_alone>
class reconstruction {
 public:
  // With the field and the particle for which the tables were written. `field.cuh` names that field's type.
  explicit reconstruction(std::istream& tables) : reconstruction(nullptr, tables) {}

  // With your own, whose values must be those of the tables' field. What it points to must lie where the chain runs.
  reconstruction(std::istream& tables, const fit::settings<Field>& physics) : reconstruction(&physics, tables) {}

  // The `hit::module` of one of ACTS's geometry ids.
  u32 module_of(u64 geometry_id) const { return positions.position_of(geometry_id, "module"); }

  // Makes room for `enqueue` of so many events with so many hits in all. The buffers whose size the hits alone do not give
  // get this multiple of what a pile-up of 200 needs, or what an earlier batch has needed.
  void reserve(u32 events, u32 hits, u32 headroom = 2) {
    refuse_unless(events > 0 && events <= max_batch_events && hits <= max_batch_hits && headroom > 0 && headroom <= 64,
                  "a batch has 1 to 256 events and at most 16,000,000 hits, and its headroom is 1 to 64");
    refuse_unless(has_own_fit(), "tracks that stay on the device need the closed form, without an outlier cut");
    planned_queue<job> device = {queue, b};
    most = {nullptr, nullptr, events, hits};
    b.expect(u64{hits} * headroom);
    b.reserve(device, events, hits, is_alone);
    b.reserve_vertices(device, b.most_tracks());
    queue.reserve(events + 1, b.starts), queue.reserve(hits, b.hits);
    queue.wait();
  }

  // Queues the whole chain for hits that are on the device, and returns at once. It neither waits nor allocates.
  device_tracks enqueue(const device_hits& given) {
    refuse_unless(given.events > 0 && given.events <= most.events && given.count <= most.count,
                  "this batch has no event, or is larger than what `reserve` has made room for");
    planned_queue<job> device = {queue, b};
    take(given);
    widen_hits();
    b.reserve(device, b.events, b.hit_count, is_alone);
    find_and_fit_at_once(device);
    if (b.slab_count() > 0) b.find_vertices(device, b.most_tracks());
    queue.for_each(detail::sum_up{b, result});
    return {result, b.rows, b.track_hits, b.slabs, b.detector.settings.slabs};
  }

  // The same on a stream of yours, under CUDA or HIP.
  template <class Stream>
  device_tracks enqueue(const device_hits& given, Stream stream) {
    const auto borrowed = queue.borrow(stream);
    return enqueue(given);
  }

  // Waits for the work that was queued without a stream.
  void wait() { queue.wait(); }

  // After `fault::needs_room`, once that batch has ended: allocates what it has asked for. Then enqueue it again.
  void grow() {
    counters = queue.fetch(b.count, 1)[0];
    b.had_room(counters);
    reserve(most.events, most.count, 1);
  }

  // The tracks of an event, in the order of their innermost hits.
  tracks reconstruct(const std::vector<hit>& hits) { return std::move(reconstruct(only(hits), hits)[0]); }

  // The same for several events, which a GPU takes much faster together. `starts` are where each event's hits begin, and
  // their end. A track counts its hits from its event's first.
  std::vector<tracks> reconstruct(const std::vector<u32>& starts, const std::vector<hit>& hits) {
    send(starts, hits);
    widen_hits();
    try {
      return find_and_fit();
    } catch (const std::overflow_error&) {
      if (b.events == 1) throw;
    }
    // The limits are those of one event.
    std::vector<tracks> events;
    for (size_t k = 0; k + 1 < starts.size(); ++k) {
      events.push_back(reconstruct(std::vector(hits.begin() + starts[k], hits.begin() + starts[k + 1])));
    }
    return events;
  }

  // The tracks of an event of cells, with the hits of any modules that have none. `readouts` has one for each module. A
  // track's hit past the given ones is the `hit` of one of the `clusters()`.
  tracks reconstruct(const std::vector<hit>& hits, const std::vector<cell>& cells, const std::vector<readout>& readouts) {
    check_cells(cells, readouts, hits.size());
    const u32 all = static_cast<u32>(hits.size() + cells.size());
    planned_queue<job> device = {queue, b};
    device.reserve(b.hits, all);
    send(only(hits), hits);
    queue.upload(b.starts, {0, all}), queue.upload(b.clustering.cells, cells), queue.upload(b.clustering.readouts, readouts);
    b.clustering.reserve(device, modules(), given_hits, static_cast<u32>(cells.size()));
    b.hit_count = all;
    b.cluster(device);
    widen_hits();
    return std::move(find_and_fit()[0]);
  }

  // The clusters of the last event of cells, in any order.
  std::vector<cluster> clusters() {
    if (b.clustering.count == nullptr) return {};
    return queue.fetch(b.clustering.clusters, queue.fetch(b.clustering.count, 1)[0].clusters);
  }

  // The first pass's seeding alone. Each n-tuplet is its number of hits, the bits of its score, and its hits from the outside in.
  std::vector<u32> ntuplets(const std::vector<hit>& hits) {
    send(only(hits), hits);
    widen_hits();
    run([&](auto& device) { b.seed(device, passes.at(0)); });
    std::vector<u32> words;
    const auto all = queue.fetch(b.seed_hits, counters.pass.needed.seed_hits);
    for (const auto& seed : queue.fetch(b.seeds, counters.pass.needed.seeds)) {
      words.insert(words.end(), {seed.hits, formulas::to_bits(seed.score)});
      words.insert(words.end(), &all[seed.first], &all[seed.first] + seed.hits);
    }
    return words;
  }

  // The fit alone. Each track needs a hit or more, and a seed in its `perigee` and its `covariance`.
  tracks refit(const std::vector<hit>& hits, tracks seeds) {
    const size_t crossed = count_hits_of(seeds, hits.size());
    send(only(hits), hits);
    refuse_bad_hits();
    widen_hits();
    std::vector<formulas::Row> rows;
    for (const track& seed : seeds.rows) rows.push_back({0, seed});
    formulas::device::Counters given = {};
    given.tracks.tracks = rows.size();
    queue.upload(b.count, {given}), queue.upload(b.rows, rows), queue.upload(b.track_hits, seeds.hits);
    planned_queue<job> device = {queue, b};
    b.fits_electrons() ? b.fit(device) : fit_generically(rows.size(), crossed);
    rows = queue.fetch(b.rows, rows.size());
    for (size_t k = 0; k < rows.size(); ++k) seeds.rows[k] = rows[k].track;
    return seeds;
  }

  // Whether nothing else is in flight on the GPU. Then more of its threads follow each seed of a lone event.
  bool is_alone = false;
  // What the stages counted in the last event or batch.
  formulas::device::Counters counters = {};

 private:
  using job = stages::job<Field, Triplets, Ntuplets, Electrons, LaterNtuplets, Tracks>;

  // Without `physics` it takes those of the tables.
  reconstruction(const fit::settings<Field>* physics, std::istream& tables) : b{{}, {}} {
    refuse_unless(read_text(tables) == "gainsmith tables 4", "these tables were not written with these headers: run `gainsmith headers` again");
    const stored_physics stored(tables);
    b.physics = physics ? *physics : stored.settings<Field>(queue, field_table);
    ids = read_array<u64>(tables);
    positions = id_index(ids);
    field.read(tables);
    queue.upload(device_ids, ids), queue.reserve(1, result);
    auto& d = b.detector = read_array<formulas::device::Detector>(tables).at(0);
    passes = read_array<formulas::Pass>(tables);
    load(queue, tables, d.pixel_surfaces, d.pixel_layers, d.pairs);
    load(queue, tables, d.surfaces, d.edges, d.conditions, d.layers, d.x0, d.cell_starts, d.footprints, d.footprint_modules, d.field);
    field.require(queue, b.physics.field);
    b.physics.energy_loss = d.settings.energy_loss;
    b.selects_triplets = !std::is_same_v<Triplets, cuts_alone>;
    b.selects_tracks = !std::is_same_v<Tracks, cuts_alone>;
  }

  u32 modules() const { return static_cast<u32>(ids.size()); }

  static void refuse_unless(bool holds, const char* cause) {
    if (!holds) throw std::runtime_error(cause);
  }

  static std::vector<u32> only(const std::vector<hit>& hits) { return {0, static_cast<u32>(std::min(hits.size(), max_batch_hits))}; }

  // The hits of all these tracks, whose ranges may overlap. It refuses any index that leads outside its array.
  static size_t count_hits_of(const tracks& seeds, size_t event_hits) {
    size_t all = 0;
    for (size_t number = 0; number < seeds.rows.size(); ++number) {
      const track& row = seeds.rows[number];
      const auto refuse = [&](const std::string& cause) { throw std::runtime_error("track " + std::to_string(number) + cause); };
      if (row.hits <= row.looped) refuse(" has no hits");
      if (u64{row.first} + row.hits > seeds.hits.size()) {
        refuse(" reaches past the " + std::to_string(seeds.hits.size()) + " hits of the tracks");
      }
      const u32 last = *std::max_element(&seeds.hits[row.first], &seeds.hits[row.first] + row.hits);
      if (last >= event_hits) refuse(" has hit " + std::to_string(last) + ", and the event has only " + std::to_string(event_hits));
      all += row.hits;
    }
    if ((all + 2 * seeds.rows.size()) >> 31) throw std::runtime_error("the tracks have too many hits for one fit");
    return all;
  }

  void check_cells(const std::vector<cell>& cells, const std::vector<readout>& readouts, size_t hits) const {
    if (hits + cells.size() > formulas::kMaxEventHits) throw std::runtime_error("an event has more than 2,000,000 hits and cells");
    if (readouts.size() != modules()) throw std::runtime_error("each module of the tables needs one readout");
    std::vector<u32> counts(modules());
    for (size_t number = 0; number < cells.size(); ++number) {
      const auto refuse = [&](const char* cause) { throw std::runtime_error("cell " + std::to_string(number) + cause); };
      const auto& [module, channels, value] = cells[number];
      if (module >= modules() || ids[module] == 0) refuse(" has an unknown module");
      const auto& [pitch, origin] = readouts[module];
      const bool is_finite = fit::detail::is_finite(static_cast<float>(pitch[0] + pitch[1] + origin[0] + origin[1]));
      if (!is_finite || pitch[0] < 0 || pitch[1] < 0 || pitch[0] + pitch[1] == 0) refuse(" is on a module without a pitch");
      if (!fit::detail::is_finite(value) || value < 0) refuse(" has a value that is negative or not finite");
      if (++counts[module] > formulas::kMaxModuleCells) refuse(" is on a module with more than 65,536 cells");
    }
  }

  void send(const std::vector<u32>& starts, const std::vector<hit>& hits) {
    for (size_t event = 0; event + 1 < starts.size(); ++event) {
      if (starts[event + 1] <= size_t{starts[event]} + formulas::kMaxEventHits) continue;
      throw std::runtime_error("an event has more than 2,000,000 hits");
    }
    if (starts.size() < 2 || starts.size() > max_batch_events + 1 || hits.size() > max_batch_hits || starts.front() != 0 ||
        starts.back() != hits.size() || !std::is_sorted(starts.begin(), starts.end())) {
      throw std::runtime_error("the starts must rise from 0 to the number of hits, for 1 to 256 events and at most 16,000,000 hits");
    }
    queue.upload(b.starts, starts), queue.upload(b.hits, hits);
    take({b.hits, b.starts, static_cast<u32>(starts.size() - 1), static_cast<u32>(hits.size())});
  }

  void take(const device_hits& given) {
    b.events = given.events, b.hit_count = given_hits = given.count;
    queue.for_each(detail::take_starts{given, b.starts, result});
    queue.for_each(detail::take_hits{given, b.hits, result, device_ids, modules()});
  }

  void widen_hits() {
    planned_queue<job> device = {queue, b};
    b.allow_for_misalignment(device, b.hit_count);
  }

  void refuse_bad_hits() {
    const u32 from_end = queue.fetch(result, 1)[0].bad_hit;
    if (from_end == 0) return;
    throw std::runtime_error("hit " + std::to_string(given_hits - from_end) +
                             " has an unknown module, a number that is not finite, or no positive variance");
  }

  // A batch that needs more room than any before it is run again.
  template <class Stages>
  void run(Stages launch) {
    planned_queue<job> device = {queue, b};
    do {
      b.reserve(device, b.events, b.hit_count, is_alone);
      launch(device);
      refuse_bad_hits();
      counters = queue.fetch(b.count, 1)[0];
      if (counters.is_too_dense()) throw std::overflow_error("the hits make too many doublets or triplets to try");
    } while (!b.had_room(counters));
  }

  bool has_own_fit() const { return b.fits_electrons() || (Gain::is_exact && b.physics.outlier_chi2 >= fit::detail::largest_float); }

  // All that needs no count on the host. A generic fit does.
  void find_and_fit_at_once(planned_queue<job>& device) {
    b.find_tracks(device, passes.data(), static_cast<u32>(passes.size()));
    if (has_own_fit()) b.fit(device), b.select_tracks(device);
  }

  std::vector<tracks> find_and_fit() {
    run([&](auto& device) { find_and_fit_at_once(device); });
    planned_queue<job> device = {queue, b};
    if (!has_own_fit()) {
      fit_generically(counters.tracks.tracks, counters.tracks.track_hits);
      b.select_tracks(device);
      counters = queue.fetch(b.count, 1)[0];
    }
    std::vector<tracks> events(b.events);
    if (const u32 count = b.detector.settings.slabs; count > 0) {
      b.find_vertices(device, counters.tracks.tracks);
      const auto slabs = queue.fetch(b.slabs, b.slab_count());
      for (u32 k = 0; k < b.events; ++k) events[k].slabs.assign(slabs.begin() + k * count, slabs.begin() + (k + 1) * count);
    }

    const auto rows = queue.fetch(b.rows, counters.tracks.tracks);
    const auto hits = queue.fetch(b.track_hits, counters.listed_hits);
    std::vector<u64> order;
    for (const auto& row : rows) order.push_back(u64{hits[row.track.first]} << 32 | order.size());
    std::sort(order.begin(), order.end());
    for (const u64 key : order) {
      const auto& [event, found] = rows[key & ~0u];
      if (found.hits == 0) continue;
      tracks& out = events[event];
      out.rows.push_back(found);
      out.rows.back().first = static_cast<u32>(out.hits.size());
      out.hits.insert(out.hits.end(), &hits[found.first], &hits[found.first] + found.hits);
    }
    return events;
  }

  void fit_generically(size_t track_count, size_t their_hits) {
    planned_queue<job> device = {queue, b};
    b.prepare_generic_fit(device, static_cast<u32>(track_count), static_cast<u32>(their_hits));
    queue.for_each(fit::work<Gain, Field>{stages::generic_arrays(b.generic).batch(b.detector.surfaces, b.generic.track_count), b.physics});
    b.collect_generic_fit(device);
  }

  job b;
  std::vector<formulas::Pass> passes;
  std::vector<u64> ids;
  id_index positions;
  field_check field;
  u64* device_ids = nullptr;
  float* field_table = nullptr;
  outcome* result = nullptr;
  u32 given_hits = 0;
  device_hits most = {};  // What `reserve` has made room for.
  layer::queue queue;
};

}  // namespace gainsmith::chain
