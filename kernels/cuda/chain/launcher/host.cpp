// The chain on the host: `program find|reconstruct|fit INPUT OUTPUT`. The input is the fit's arguments and its table,
// the chain's tables, the hits, and the tracks to fit with their hits. The output is the counters of the automaton
// and of the following, and then the n-tuplets, or the tracks and their hits.

#include <fstream>

#include "../../fit/launcher/arguments.cuh"
#include "../chain.cuh"
#include "../../selector.cuh"

using namespace gainsmith;
using namespace gainsmith::fit;

template <class T>
static void write(std::ostream& file, const std::vector<T>& array) {
  file.write(reinterpret_cast<const char*>(array.data()), array.size() * sizeof(T));
}

int main(int count, char** words) {
  if (count != 4) return 1;
  const std::string job = words[1];
  std::ifstream input(words[2], std::ios::binary);
  auto arguments = chain::read_array<launcher::arguments>(input).at(0);
  const auto table = chain::read_array<float>(input);
  arguments.table = table.data();
  settings<FIT_FIELD> physics = {{}, arguments.mass, arguments.outlier_chi2};
  launcher::read(arguments, physics.field);
  chain::reconstruction<FIT_FIELD, FIT_GAIN, selector::triplets, selector::ntuplets> chain(input, physics);

  const auto hits = chain::read_array<chain::hit>(input);
  chain::tracks tracks = {chain::read_array<chain::track>(input), chain::read_array<chain::u32>(input)};
  try {
    if (job == "find") tracks.hits = chain.ntuplets(hits);
    if (job == "reconstruct") tracks = chain.reconstruct(hits);
    if (job == "fit") tracks = chain.refit(hits, tracks);
  } catch (const std::overflow_error&) {
    // The counters say so.
  }
  std::ofstream output(words[3], std::ios::binary);
  write(output, std::vector{chain.automaton}), write(output, std::vector{chain.following});
  write(output, tracks.rows), write(output, tracks.hits);
  return !output.flush();
}
