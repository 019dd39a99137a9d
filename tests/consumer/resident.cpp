// A user's program whose hits and tracks stay on the device: `program FOLDER`, with what `headers --events --vertices`
// wrote. It prints each outcome. Under CUDA the chain is captured into a graph, which fails if it waits or allocates.

#include <iostream>
#include <set>

#include "field.cuh"
#include "standalone/setup.hpp"

using namespace gainsmith;
using chain::u32;

struct digest {
  u32 event, hits, first_hit, last_hit;
  float qop, vertex_z;

  auto key() const { return std::tuple(event, hits, first_hit, last_hit, qop, vertex_z); }
};

// What a trigger's next kernel might read of each track.
struct read_tracks {
  chain::device_tracks tracks;
  digest* digests;

  GAINSMITH_FN u32 size() const { return tracks.size(); }

  GAINSMITH_FN void operator()(u32 row) const {
    const chain::track& track = tracks[row];
    digests[row] = {};
    if (track.hits == 0) return;
    const u32* hits = tracks.hits_of(row);
    const float z = tracks.vertex_of(row) ? tracks.vertex_of(row)->position[2] : 0;
    digests[row] = {tracks.event_of(row), track.hits, hits[0], hits[track.hits - 1], track.perigee[4], roundf(10 * z)};
  }
};

using reconstruction = selector::reconstruction<chain::tables_field>;

static chain::device_tracks run(reconstruction& chain, const chain::device_hits& hits) {
#ifdef __CUDACC__
  const auto check = layer::backend::check;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t program;
  check(cudaStreamCreate(&stream));
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  const chain::device_tracks tracks = chain.enqueue(hits, stream);
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&program, graph));
  check(cudaGraphLaunch(program, stream));
  check(cudaStreamSynchronize(stream));
#else
  const chain::device_tracks tracks = chain.enqueue(hits);
  chain.wait();
#endif
  return tracks;
}

int main(int, char** words) try {
  const std::string folder = words[1];
  const auto open = [&] { return standalone::read_file(folder, "tables.bin", [](std::istream& file) { return reconstruction(file); }); };
  const auto sample = standalone::read_file(folder, "sample.bin", [](std::istream& file) { return standalone::sample::read(file, standalone::setup::digest); });
  std::vector<chain::hit> hits;
  std::vector<u32> starts = {0};
  for (const auto& batch : sample.batches) {
    hits.insert(hits.end(), batch.hits.begin(), batch.hits.end());
    starts.push_back(static_cast<u32>(hits.size()));
  }
  const u32 events = static_cast<u32>(starts.size() - 1), count = starts.back();

  std::set<decltype(digest().key())> expected, found;
  const auto on_host = open().reconstruct(starts, hits);
  for (u32 event = 0; event < events; ++event) {
    const chain::tracks& all = on_host[event];
    for (const chain::track& track : all.rows) {
      const float z = all.vertex_of(track) ? all.vertex_of(track)->position[2] : 0;
      expected.insert({event, track.hits, all.hits[track.first], all.hits[track.first + track.hits - 1], track.perigee[4], roundf(10 * z)});
    }
  }

  layer::queue queue;
  chain::hit* sent_hits;
  u32* sent_starts;
  digest* digests;
  reconstruction chain = open();
  const auto attempt = [&](const char* name) {
    queue.upload(sent_hits, hits), queue.upload(sent_starts, starts), queue.reserve(count, digests), queue.wait();
    const chain::device_tracks tracks = run(chain, {sent_hits, sent_starts, events, count});
    queue.for_each(read_tracks{tracks, digests});
    const chain::outcome outcome = queue.fetch(tracks.outcome, 1)[0];
    found.clear();
    for (const digest& one : queue.fetch(digests, outcome.rows)) {
      if (one.hits > 0) found.insert(one.key());
    }
    const char* const faults[] = {"none", "bad_starts", "bad_hit", "too_dense", "needs_room"};
    std::cout << name << ": " << faults[static_cast<u32>(outcome.fault)] << (found == expected ? ", all " : ", ") << found.size() << " tracks\n";
    return outcome.fault;
  };
  try {
    chain.enqueue({nullptr, nullptr, events, count});
  } catch (const std::runtime_error& error) {
    std::cout << "unreserved: " << error.what() << '\n';
  }
  chain.reserve(events + 1, count + 1000, 1);
  for (int tries = 0; tries < 8 && attempt("first") == chain::fault::needs_room; ++tries) chain.grow();
  std::swap(starts[1], starts[2]), attempt("swapped"), std::swap(starts[1], starts[2]);
  hits[5].module += 1u << 30, attempt("stray"), hits[5].module -= 1u << 30;
  attempt("again");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
