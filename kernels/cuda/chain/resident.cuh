// Hits and tracks that stay on the device, and the work that takes them in and sums them up there.
#pragma once

#include "stages/all.cuh"

namespace gainsmith::chain {

using layer::u32, layer::u64;
using hit = formulas::Hit;
using track = formulas::Track;
using vertex = formulas::vertices::Vertex;

// The hits of some events. Both arrays are on the device.
struct device_hits {
  const hit* hits;
  const u32* starts;  // Where each event's hits begin, and their end.
  u32 events, count;
};

// Why a batch has no tracks.
enum class fault : u32 { none, bad_starts, bad_hit, too_dense, needs_room };

struct outcome {
  chain::fault fault;
  u32 rows;
  u32 bad_hit;  // How far the first hit that is not sound lies from the end, or 0.
};

// A view of a batch's tracks, which a kernel takes by value. Its functions read the device's memory, so only code that
// runs there may call them. It holds until the chain's next call.
struct device_tracks {
  const chain::outcome* outcome;
  const formulas::Row* rows;
  const u32* track_hits;
  const formulas::vertices::Slab* slabs;
  u32 slabs_per_event;

  // The number of rows, which come in any order. It is 0 after a fault.
  GAINSMITH_FN u32 size() const { return outcome->rows; }
  // A track that the selector has rejected has no hits.
  GAINSMITH_FN const track& operator[](u32 row) const { return rows[row].track; }
  GAINSMITH_FN u32 event_of(u32 row) const { return rows[row].event; }
  // Its hits from the inside out, as positions among its event's.
  GAINSMITH_FN const u32* hits_of(u32 row) const { return track_hits + rows[row].track.first; }

  // Its primary vertex, or null if it has none.
  GAINSMITH_FN const vertex* vertex_of(u32 row) const {
    const u32 number = rows[row].track.vertex;
    if (number == formulas::kNone) return nullptr;
    return &slabs[event_of(row) * slabs_per_event + number / formulas::kMaxSlabVertices].vertices[number % formulas::kMaxSlabVertices];
  }
};

namespace detail {

// Copies the starts. If they are not sound, the first event gets all the hits.
struct take_starts {
  device_hits given;
  u32* starts;
  outcome* result;

  GAINSMITH_FN u32 size() const { return 1; }

  GAINSMITH_FN void operator()(u32) const {
    bool is_sound = given.starts[0] == 0 && given.starts[given.events] == given.count;
    for (u32 k = 0; k < given.events; ++k) is_sound &= given.starts[k + 1] - given.starts[k] <= formulas::kMaxEventHits;
    for (u32 k = 0; k <= given.events; ++k) starts[k] = is_sound ? given.starts[k] : k == 0 ? 0 : given.count;
    *result = {is_sound ? fault::none : fault::bad_starts, 0, 0};
  }
};

// Copies the hits, perhaps in place. It blanks each that is not sound, so that the stages pass over it.
struct take_hits {
  device_hits given;
  hit* hits;
  outcome* result;
  const u64* ids;
  u32 modules;

  GAINSMITH_FN u32 size() const { return given.count; }

  GAINSMITH_FN void operator()(u32 index) const {
    hit own = given.hits[index];
    const float first = own.variance[0], second = own.variance[1];
    const bool is_finite = fit::detail::is_finite(own.local[0] + own.local[1] + first + second);
    const bool is_on_sensor = own.module < modules && ids[own.module] != 0;
    const bool is_sound = is_on_sensor && is_finite && first >= 0 && second >= 0 && first + second > 0;
    if (!is_sound) layer::atomic_max(result->bad_hit, given.count - index);
    if (!is_sound || result->fault != fault::none) own.module = formulas::kNone;
    hits[index] = own;
  }
};

struct sum_up {
  stages::Batch batch;
  outcome* result;

  GAINSMITH_FN u32 size() const { return 1; }

  GAINSMITH_FN void operator()(u32) const {
    if (result->fault != fault::none) return;
    const formulas::device::Counters& count = *batch.count;
    if (result->bad_hit > 0) result->fault = fault::bad_hit;
    else if (count.is_too_dense()) result->fault = fault::too_dense;
    else if (!stages::Batch(batch).had_room(count)) result->fault = fault::needs_room;
    else result->rows = static_cast<u32>(count.tracks.tracks);
  }
};

}  // namespace detail
}  // namespace gainsmith::chain
