// The whole chain for your own program, from an event's hits to its fitted tracks. Include this file.
//
//   std::ifstream tables("tables.bin", std::ios::binary);  // From `gainsmith headers`.
//   chain::reconstruction chain(tables, fit::settings<fit::field_along_z>{{2.0f}, chain::pion_mass});
//   const chain::tracks found = chain.reconstruct(hits);
//
// It runs on the back end that `layer/queue.cuh` chooses. An object takes one event at a time. For several in flight,
// give each thread an object of its own. Every failure is a `std::runtime_error`, or else the back end's own exception.
#pragma once

#include <algorithm>
#include <istream>
#include <vector>

#include "../fit/work.cuh"
#include "../follow/follow.cuh"
#include "../layer/layer.cuh"
#include "tables_file.cuh"

namespace gainsmith::chain {

using find::hit, follow::track;

constexpr float pion_mass = 0.13957039f;
constexpr size_t max_event_hits = 2'000'000;

struct tracks {
  std::vector<track> rows;
  std::vector<u32> hits;  // Positions among the event's hits. Each track's run from the inside out.
};

// Notes the first hit that is not sound, and blanks each so that the automaton passes over it.
struct check_hits {
  hit* hits;
  const u64* ids;
  u32* fault;  // That hit's distance from the end, or 0.
  u32 count, modules;

  GAINSMITH_FN u32 size() const { return count; }

  GAINSMITH_FN void operator()(u32 index) const {
    const hit own = hits[index];
    const float first = own.variance[0], second = own.variance[1];
    const bool is_finite = fit::detail::is_finite(own.local[0] + own.local[1] + first + second);
    const bool is_on_sensor = own.module < modules && ids[own.module] != 0;
    if (is_on_sensor && is_finite && first >= 0 && second >= 0 && first + second > 0) return;
    layer::atomic_max(*fault, count - index);
    hits[index] = {};
  }
};

// `Field` and `Gain` are those of the last fit. The field must be the one for which the tables were written, and what
// it points to must lie where the chain runs, from the constructor on. The energy loss is that of the tables.
// The last two are the classifiers of the selector, which `selector.cuh` names.
template <class Field, class Gain = fit::closed_form, class Triplets = find::cuts_alone,
          class Ntuplets = find::cuts_alone>
class reconstruction {
 public:
  reconstruction(std::istream& tables, const fit::settings<Field>& fit_settings) : physics(fit_settings) {
    const auto version = read_array<char>(tables);
    if (std::string(version.begin(), version.end()) != "gainsmith tables 2") {
      throw std::runtime_error("these tables were not written with these headers: run `gainsmith headers` again");
    }
    ids = read_array<u64>(tables);
    positions = id_index(ids);
    field.read(tables);
    queue.upload(input.ids, ids);
    input.modules = static_cast<u32>(ids.size());
    find::tables& pixels = e.pixels.detector = read_array<find::tables>(tables).at(0);
    follow::tables& all = e.detector = read_array<follow::tables>(tables).at(0);
    load(tables, pixels.modules, pixels.layers, pixels.pairs);
    load(tables, all.surfaces, all.modules, all.layers, all.starts, all.members, all.field);
    field.require(queue, physics.field);
    physics.energy_loss = all.common.energy_loss;
  }

  // The `hit::module` of one of ACTS's geometry ids.
  u32 module_of(u64 geometry_id) const { return positions.position_of(geometry_id, "module"); }

  // In the order of their innermost hits.
  tracks reconstruct(const std::vector<hit>& hits) {
    find_ntuplets(hits);
    make_room(automaton.made.tracks, hits.size());
    follow::for_stages([&](auto stage, u32 round) {
      if (is_alone && std::is_same_v<decltype(stage), follow::search>) queue.run_spread(stage, e, round);
      else queue.run(stage, e, round);
    });
    return in_order(fit_and_fetch());
  }

  // The automaton alone. Each n-tuplet is its number of hits, the bits of its score, and its hits from the outside in.
  std::vector<u32> ntuplets(const std::vector<hit>& hits) {
    find_ntuplets(hits);
    return queue.fetch(e.pixels.found, automaton.words);
  }

  // The fit alone. Each track needs a hit or more, and a seed in its `perigee` and its `covariance`.
  tracks refit(const std::vector<hit>& hits, const tracks& seeds) {
    const size_t crossed = count_hits_of(seeds, hits.size());
    send(hits);
    refuse_bad_hits();
    make_room(seeds.rows.size(), std::max(crossed, seeds.hits.size()));
    const follow::counters given = {{0, seeds.rows.size(), seeds.hits.size(), 0}, 0, 0};
    queue.upload(e.count, &given, 1);
    queue.upload(e.tracks, seeds.rows);
    queue.upload(e.track_hits, seeds.hits);
    return fit_and_fetch();
  }

  // Whether no other event is in flight on the GPU. Then the following spreads over more of it.
  bool is_alone = false;
  // What the stages counted in the last event.
  find::counters automaton = {};
  follow::counters following = {};

 private:
  template <class... T>
  void load(std::istream& tables, const T*&... pointers) {
    (queue.upload(pointers, read_array<T>(tables)), ...);
  }

  // The hits of all these tracks, whose ranges may overlap. It refuses any index that leads outside its array.
  static size_t count_hits_of(const tracks& seeds, size_t event_hits) {
    size_t all = 0;
    for (size_t number = 0; number < seeds.rows.size(); ++number) {
      const track& row = seeds.rows[number];
      const auto refuse = [&](const std::string& cause) { throw std::runtime_error("track " + std::to_string(number) + cause); };
      if (row.hits == 0) refuse(" has no hits");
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

  // A row is large, so each moves once.
  static tracks in_order(tracks found) {
    std::vector<u64> keys;
    for (const track& row : found.rows) keys.push_back(u64{found.hits[row.first]} << 32 | keys.size());
    std::sort(keys.begin(), keys.end());
    tracks sorted = {{}, std::move(found.hits)};
    sorted.rows.reserve(keys.size());
    for (const u64 key : keys) sorted.rows.push_back(found.rows[key & ~0u]);
    return sorted;
  }

  void send(const std::vector<hit>& hits) {
    if (hits.size() > max_event_hits) throw std::runtime_error("the event has more than 2,000,000 hits");
    queue.upload(input.hits, hits), queue.upload(input.fault, {0});
    e.pixels.hits = input.hits, e.pixels.hit_count = input.count = static_cast<u32>(hits.size());
    queue.for_each(input);
  }

  void refuse_bad_hits() {
    const u32 fault = queue.fetch(input.fault, 1)[0];
    if (fault == 0) return;
    throw std::runtime_error("hit " + std::to_string(input.count - fault) +
                             " has an unknown module, a number that is not finite, or no positive variance");
  }

  // An event that needs more room than any before it is run again.
  void find_ntuplets(const std::vector<hit>& hits) {
    find::event& p = e.pixels;
    send(hits);
    queue.reserve(1, p.count), queue.reserve(find::clear_bins::size(p), p.starts, p.sectors);
    queue.reserve(hits.size(), p.places, p.points, p.fans, p.bids, p.taken, p.ntuplets);
    queue.reserve(hits.size() * find::words_per_hit, p.found);
    const auto grow = [](u32& room, u64 needed) { return needed > room && (room = static_cast<u32>(needed + needed / 4)); };
    do {
      queue.reserve(p.room.doublets, p.doublets, p.nodes);
      queue.reserve(p.room.links, p.links), queue.reserve(p.room.roots, p.roots);
      find::for_stages<Triplets, Ntuplets>([&](auto stage, u32 round) { queue.run(stage, p, round); });
      refuse_bad_hits();
      automaton = queue.fetch(p.count, 1)[0];
      if (automaton.doublets_tried > find::max_doublets || automaton.crowded_triplets_tried > find::max_crowded_triplets) {
        throw std::overflow_error("the event's hits make too many doublets or triplets to try");
      }
    } while (grow(p.room.doublets, automaton.made.doublets) + grow(p.room.links, automaton.links()) +
             grow(p.room.roots, automaton.roots()));
  }

  void make_room(size_t track_count, size_t track_hits) {
    e.track_room = static_cast<u32>(track_count);
    queue.reserve(1, e.count), queue.reserve(ids.size(), e.shelves);
    queue.reserve(e.pixels.hit_count, e.ranks, e.entries, e.bids);
    queue.reserve(track_count, e.candidates, e.tracks, e.seeds, e.results);
    queue.reserve(track_hits, e.track_hits), queue.reserve(track_hits + 2 * track_count, e.crossings);
  }

  tracks fit_and_fetch() {
    queue.run(follow::prepare{}, e);
    queue.for_each(fit::work<Gain, Field>{e.batch(), physics});
    queue.run(follow::collect{}, e);
    following = queue.fetch(e.count, 1)[0];
    return {queue.fetch(e.tracks, following.made.tracks), queue.fetch(e.track_hits, following.made.track_hits)};
  }

  fit::settings<Field> physics;
  std::vector<u64> ids;  // 0 where a module measures nothing.
  id_index positions;
  field_check field;
  check_hits input = {};
  follow::event e = {};
  layer::queue queue;
};

}  // namespace gainsmith::chain
