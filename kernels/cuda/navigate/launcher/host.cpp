// The same on the host: `program follow INPUT OUTPUT`. The input is the fit's arguments, the views of the
// detector and the batch, and the five arrays that they point to, each after its size in bytes. The output is
// the results, the modules and the states.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "arguments.cuh"

template <class T>
static std::vector<T> read_array(std::FILE* file) {
  std::uint64_t bytes;
  if (std::fread(&bytes, sizeof bytes, 1, file) != 1 || bytes % sizeof(T) != 0) std::exit(1);
  std::vector<T> array(bytes / sizeof(T));
  if (bytes > 0 && std::fread(array.data(), bytes, 1, file) != 1) std::exit(1);
  return array;
}

template <class T>
static bool write_array(std::FILE* file, const std::vector<T>& array) {
  return std::fwrite(array.data(), sizeof(T), array.size(), file) == array.size();
}

int main(int count, char** words) {
  using namespace gainsmith;
  std::FILE* input = count == 4 ? std::fopen(words[2], "rb") : nullptr;
  std::FILE* output = input ? std::fopen(words[3], "wb") : nullptr;
  if (!output) return 1;
  auto arguments = read_array<fit::launcher::arguments>(input).at(0);
  auto geometry = read_array<navigate::detector>(input).at(0);
  auto tracks = read_array<navigate::batch>(input).at(0);
  const auto table = read_array<float>(input);
  const auto modules = read_array<navigate::module>(input);
  const auto nodes = read_array<navigate::node>(input);
  const auto start = read_array<fit::surface>(input);
  const auto seeds = read_array<fit::state>(input);
  std::vector<navigate::result> results(seeds.size());
  std::vector<unsigned> met(seeds.size() * tracks.room);
  std::vector<fit::state> states(met.size());

  arguments.table = table.data(), geometry.modules = modules.data(), geometry.nodes = nodes.data();
  tracks = {start.data(), seeds.data(), results.data(), met.data(), states.data(), tracks.size, tracks.room};
  navigate::launcher::follow(tracks, geometry, arguments, 0, 1);
  const bool written = write_array(output, results) && write_array(output, met) && write_array(output, states);
  return std::fclose(output) != 0 || !written;
}
