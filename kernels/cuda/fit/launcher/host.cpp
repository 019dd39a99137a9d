// The same fit on the host: `program fit INPUT OUTPUT`. The input is five arrays, each after its
// size in bytes, and the output is the results.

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

int main(int count, char** words) {
  using namespace gainsmith::fit;
  std::FILE* input = count == 4 ? std::fopen(words[2], "rb") : nullptr;
  std::FILE* output = input ? std::fopen(words[3], "wb") : nullptr;
  if (!output) return 1;
  auto arguments = read_array<launcher::arguments>(input).at(0);
  const auto table = read_array<float>(input);
  const auto surfaces = read_array<surface>(input);
  const auto crossings = read_array<crossing>(input);
  const auto tracks = read_array<track>(input);
  std::vector<result> results(tracks.size());
  std::vector<stored_step> steps(launcher::chosen == launcher::kernel::covariance ? crossings.size() : 0);

  arguments.table = table.data();
  const batch all = {surfaces.data(), crossings.data(), tracks.data(), results.data(),
                     static_cast<unsigned>(tracks.size())};
  for (unsigned index = 0; index < all.size; ++index) {
    launcher::fit_one<FIT_GAIN>(all, arguments, index, steps.data());
  }
  const bool written = std::fwrite(results.data(), sizeof(result), all.size, output) == all.size;
  return std::fclose(output) != 0 || !written;
}
