// Events per second of the chain on hits that are on a GPU already, with its tracks left there.
//
//   gainsmith headers --detector detectors.csv --field 2T --events events --out chain
//   nvcc -std=c++17 -O2 -arch=native -I chain -I chain/include benches/resident.cu -o resident
//   CUDA_DEVICE_MAX_CONNECTIONS=32 ./resident chain STREAMS EVENTS_IN_A_BATCH

#include <chrono>
#include <deque>
#include <iostream>

#include "field.cuh"
#include "standalone/setup.hpp"

using namespace gainsmith;
using chain::u32;

int main(int count, char** words) try {
  if (count != 4) throw std::runtime_error("usage: resident FOLDER STREAMS EVENTS");
  const std::string folder = words[1];
  const u32 events = std::stoul(words[3]);
  const auto sample = standalone::read_file(folder, "sample.bin", [](std::istream& file) { return standalone::sample::read(file, standalone::setup::digest); });
  std::vector<chain::hit> hits;
  std::vector<u32> starts = {0};
  for (u32 event = 0; event < events; ++event) {
    const auto& own = sample.batches[event % sample.batches.size()].hits;
    hits.insert(hits.end(), own.begin(), own.end());
    starts.push_back(static_cast<u32>(hits.size()));
  }
  layer::queue queue;
  chain::device_hits batch = {nullptr, nullptr, events, starts.back()};
  queue.upload(batch.hits, hits), queue.upload(batch.starts, starts), queue.wait();

  std::deque<selector::reconstruction<chain::tables_field>> chains;
  std::vector<cudaStream_t> streams(std::stoul(words[2]));
  for (cudaStream_t& stream : streams) {
    layer::backend::check(cudaStreamCreate(&stream));
    std::ifstream tables(folder + "/tables.bin", std::ios::binary);
    auto& chain = chains.emplace_back(tables);
    // A first batch from the host shows how much room these events need.
    chain.reconstruct(starts, hits);
    chain.reserve(events, batch.count, 1);
  }
  for (int run = 0; run < 3; ++run) {
    const size_t turns = 2048 / events;
    const auto start = std::chrono::steady_clock::now();
    chain::device_tracks last = {};
    for (size_t turn = 0; turn < turns; ++turn) last = chains[turn % chains.size()].enqueue(batch, streams[turn % chains.size()]);
    layer::backend::check(cudaDeviceSynchronize());
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::cout << turns * events / seconds.count() << " events/s, with " << queue.fetch(last.outcome, 1)[0].rows / events << " tracks in each\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
