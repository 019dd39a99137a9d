// The straw finder for your own program, from the drift radii of many events to their tracks. Include this file.
//
//   std::ifstream tables("tables.bin", std::ios::binary);  // From `gainsmith headers`.
//   straws::finder finder(tables);
//   const straws::found found = finder.find(starts, hits);
//
// It runs on the back end that `layer/queue.cuh` chooses. An object takes one batch at a time. For several in flight,
// give each thread an object of its own. Every failure is a `std::runtime_error`, or else the back end's own exception.
#pragma once

#include "../chain/chain.cuh"
#include "stages.cuh"

namespace gainsmith::straws {

// The tracks of a batch, in no order. Those of an event share no hit.
struct found {
  std::vector<row> rows;
  // Twice the position of a hit among its event's, and one more if the track passes at a larger place than the wire's.
  std::vector<u16> hits;
  counts made;
};

class finder {
 public:
  explicit finder(std::istream& file) {
    const auto version = chain::read_array<char>(file);
    if (std::string(version.begin(), version.end()) != "gainsmith straws 2") {
      throw std::runtime_error("these are not the tables of a forward spectrometer for these headers: run `gainsmith headers` again");
    }
    positions = chain::id_index(chain::read_array<u64>(file));
    field.read(file);
    straws_by_module = chain::read_array<u32>(file);
    common = chain::read_array<settings>(file).at(0);
    tables& t = b.detector;
    queue.upload(t.common, &common, 1);
    load(file, t.straws, t.planes, t.nodes, t.field, t.walls, t.surfaces);
    b.planes = common.planes;
  }

  // The `hit::straw` of one of ACTS's geometry ids.
  u32 straw_of(u64 geometry_id) const { return positions.position_of(geometry_id, "straw"); }

  // The same for a module's position in the detector's description, or `none`.
  u32 straw_of_module(u32 module) const { return module < straws_by_module.size() ? straws_by_module[module] : none; }

  // `starts` are where each event's hits begin, and their end. An event's must be in the order of their straws.
  // Each track has the finder's own estimate of its perigee, with wide errors.
  found find(const std::vector<u32>& starts, const std::vector<hit>& hits) { return fetch(run(starts, hits)); }

  // The same with the last fit. The field must be the one for which the tables were written, and what it points to must
  // lie where the finder runs.
  template <class Field>
  found reconstruct(const std::vector<u32>& starts, const std::vector<hit>& hits, const fit::settings<Field>& physics) {
    field.require(queue, physics.field);
    const counters count = run(starts, hits);
    queue.reserve(count.track_hits + size_t{count.rows} * (common.walls + 1), b.crossings);
    queue.reserve(count.rows, b.seeds, b.results);
    queue.run(prepare_fit{}, b);
    queue.for_each(fit::work<fit::closed_form, Field>{{b.detector.surfaces, b.crossings, b.seeds, b.results, count.rows}, physics});
    queue.run(collect_fit{}, b);
    return fetch(count);
  }

 private:
  template <class... T>
  void load(std::istream& file, const T*&... pointers) {
    (queue.upload(pointers, chain::read_array<T>(file)), ...);
  }

  void check(const std::vector<u32>& starts, const std::vector<hit>& hits) const {
    if (starts.empty() || starts.size() > 1 << 24 || hits.size() >> 31 || starts.front() != 0 || starts.back() != hits.size() ||
        !std::is_sorted(starts.begin(), starts.end())) {
      throw std::runtime_error("the starts must rise from 0 to the number of hits, for under 2^24 events and 2^31 hits");
    }
    for (size_t own = 0; own + 1 < starts.size(); ++own) {
      bool is_sound = starts[own + 1] - starts[own] <= max_event_hits;
      for (u32 at = starts[own], before = 0; at < starts[own + 1]; before = hits[at++].straw) {
        const hit& h = hits[at];
        is_sound &= h.straw >= before && common.straws > h.straw && h.radius >= 0 && h.variance > 0 && h.radius + h.variance < find::largest;
        is_sound &= at < starts[own] + max_repeats || hits[at - max_repeats].straw != h.straw;
      }
      if (is_sound) continue;
      throw std::runtime_error("event " + std::to_string(own) + " has over 30,000 hits, over 8 in a straw, or one that is out of order, " +
                               "in an unknown straw, or without a finite radius and a positive variance");
    }
  }

  counters run(const std::vector<u32>& starts, const std::vector<hit>& hits) {
    check(starts, hits);
    const counters zero = {};
    b.events = static_cast<u32>(starts.size() - 1);
    queue.upload(b.starts, starts), queue.upload(b.hits, hits), queue.upload(b.count, &zero, 1);
    queue.reserve(size_t{b.events} * (b.planes + 1), b.plane_starts), queue.reserve(b.events, b.front);
    queue.reserve(hits.size(), b.places, b.line_bids, b.track_bids, b.anchors, b.track_hits);
    queue.run(locate{}, b), queue.run(enlist{}, b);

    const counters listed = queue.fetch(b.count, 1)[0];
    queue.reserve(listed.anchors, b.lines), queue.reserve(listed.rear_anchors, b.segments, b.candidates, b.rows);
    queue.run(draw_lines{}, b), queue.run(judge_lines{}, b), queue.run(add_skewed{}, b);
    queue.run(follow_segments{}, b), queue.run(collect_tracks{}, b);
    return queue.fetch(b.count, 1)[0];
  }

  found fetch(const counters& count) { return {queue.fetch(b.rows, count.rows), queue.fetch(b.track_hits, count.track_hits), count.made}; }

  settings common;
  chain::id_index positions;
  chain::field_check field;
  std::vector<u32> straws_by_module;
  batch b = {};
  layer::queue queue;
};

}  // namespace gainsmith::straws
