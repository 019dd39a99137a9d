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

using formulas::u16, formulas::u32, formulas::u64;
using hit = formulas::straws::DriftHit;
using row = formulas::Row;
using counts = formulas::straws::Counts;

// Stands for no straw.
constexpr u32 none = formulas::kNone;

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
    if (chain::read_text(file) != "gainsmith straws 3") {
      throw std::runtime_error("these are not the tables of a forward spectrometer for these headers: run `gainsmith headers` again");
    }
    positions = chain::id_index(chain::read_array<u64>(file));
    field.read(file);
    straws_by_module = chain::read_array<u32>(file);
    common = chain::read_array<formulas::straws::Settings>(file).at(0);
    auto& t = b.detector;
    queue.upload(t.settings, &common, 1);
    chain::load(queue, file, t.straws, t.planes, t.nodes, t.field, t.walls, t.surfaces);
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
    planned device = {queue, b};
    b.prepare_generic_fit(device, count, common.walls);
    queue.for_each(fit::work<fit::closed_form, Field>{stages::generic_arrays(b.generic).batch(b.detector.surfaces, count.rows), physics});
    b.collect_generic_fit(device);
    return fetch(count);
  }

 private:
  using counters = formulas::device::StrawCounters;
  using planned = chain::planned_queue<stages::StrawBatch>;

  void check(const std::vector<u32>& starts, const std::vector<hit>& hits) const {
    if (starts.empty() || starts.size() > 1 << 24 || hits.size() >> 31 || starts.front() != 0 || starts.back() != hits.size() ||
        !std::is_sorted(starts.begin(), starts.end())) {
      throw std::runtime_error("the starts must rise from 0 to the number of hits, for under 2^24 events and 2^31 hits");
    }
    for (size_t own = 0; own + 1 < starts.size(); ++own) {
      bool is_sound = starts[own + 1] - starts[own] <= formulas::kMaxStrawHits;
      for (u32 at = starts[own], before = 0; at < starts[own + 1]; before = hits[at++].straw) {
        const hit& h = hits[at];
        is_sound &= h.straw >= before && common.straws > h.straw && h.radius >= 0 && h.variance > 0 && h.radius + h.variance < fit::detail::largest_float;
        is_sound &= at < starts[own] + formulas::kMaxRepeats || hits[at - formulas::kMaxRepeats].straw != h.straw;
      }
      if (is_sound) continue;
      throw std::runtime_error("event " + std::to_string(own) + " has over 30,000 hits, over 8 in a straw, or one that is out of order, " +
                               "in an unknown straw, or without a finite radius and a positive variance");
    }
  }

  counters run(const std::vector<u32>& starts, const std::vector<hit>& hits) {
    check(starts, hits);
    planned device = {queue, b};
    queue.upload(b.starts, starts), queue.upload(b.hits, hits), queue.upload(b.count, {counters{}});
    b.list(device, static_cast<u32>(starts.size() - 1), hits.size());
    b.find(device, queue.fetch(b.count, 1)[0]);
    return queue.fetch(b.count, 1)[0];
  }

  found fetch(const counters& count) { return {queue.fetch(b.rows, count.rows), queue.fetch(b.track_hits, count.track_hits), count.made}; }

  formulas::straws::Settings common;
  chain::id_index positions;
  chain::field_check field;
  std::vector<u32> straws_by_module;
  stages::StrawBatch b = {};
  layer::queue queue;
};

}  // namespace gainsmith::straws
