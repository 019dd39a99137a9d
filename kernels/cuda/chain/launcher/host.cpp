// The chain on the host: `program find|reconstruct|fit|cells INPUT OUTPUT`. The input is
// the chain's tables, the events' starts, their hits, the tracks to fit with their hits, the cells and the readouts. The
// output is the counters, the clusters, and then for each event its tracks, their hits and its slabs. N-tuplets come as
// tracks. Each array follows its size in bytes.

#include <fstream>

#include "../../selector.cuh"
#include "../chain.cuh"

using namespace gainsmith;
using namespace gainsmith::fit;

template <class T>
static void write(std::ostream& file, const std::vector<T>& array) {
  const chain::u64 bytes = array.size() * sizeof(T);
  file.write(reinterpret_cast<const char*>(&bytes), sizeof bytes).write(reinterpret_cast<const char*>(array.data()), bytes);
}

static chain::tracks as_tracks(const std::vector<chain::u32>& words) {
  chain::tracks seeds = {{}, words};
  for (chain::u32 at = 0; at < words.size(); at += 2 + words[at]) {
    seeds.rows.push_back(chain::track::unfitted(at + 2, words[at], formulas::from_bits(words[at + 1]), {}));
  }
  return seeds;
}

int main(int count, char** words) {
  if (count != 4) return 1;
  const std::string job = words[1];
  std::ifstream input(words[2], std::ios::binary);
  selector::reconstruction<FIT_FIELD, FIT_GAIN> chain(input);

  const auto starts = chain::read_array<chain::u32>(input);
  const auto hits = chain::read_array<chain::hit>(input);
  std::vector<chain::tracks> events = {{chain::read_array<chain::track>(input), chain::read_array<chain::u32>(input)}};
  const auto cells = chain::read_array<chain::cell>(input);
  const auto readouts = chain::read_array<chain::readout>(input);
  try {
    if (job == "find") events = {as_tracks(chain.ntuplets(hits))};
    if (job == "reconstruct") events = chain.reconstruct(starts, hits);
    if (job == "cells") events = {chain.reconstruct(hits, cells, readouts)};
    if (job == "fit") events = {chain.refit(hits, events[0])};
  } catch (const std::overflow_error&) {
    // The counters say so.
  }
  std::ofstream output(words[3], std::ios::binary);
  write(output, std::vector{chain.counters}), write(output, chain.clusters());
  for (const chain::tracks& event : events) write(output, event.rows), write(output, event.hits), write(output, event.slabs);
  return !output.flush();
}
