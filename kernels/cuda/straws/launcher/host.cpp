// The straw finder on the host: `program find|reconstruct INPUT OUTPUT`. The input is the fit's arguments and its
// table, the finder's tables, the events' starts and their hits. The output is the counts, the number of tracks,
// their rows and their hits.

#include <fstream>

#include "../../fit/launcher/arguments.cuh"
#include "../straws.cuh"

using namespace gainsmith;

int main(int count, char** words) {
  if (count != 4) return 1;
  std::ifstream input(words[2], std::ios::binary);
  auto arguments = chain::read_array<fit::launcher::arguments>(input).at(0);
  const auto table = chain::read_array<float>(input);
  arguments.table = table.data();
  fit::settings<fit::FIT_FIELD> physics = {{}, arguments.mass, arguments.outlier_chi2};
  fit::launcher::read(arguments, physics.field);

  straws::finder finder(input);
  const auto starts = chain::read_array<straws::u32>(input);
  const auto hits = chain::read_array<straws::hit>(input);
  const straws::found found = words[1] == std::string("find") ? finder.find(starts, hits) : finder.reconstruct(starts, hits, physics);

  std::ofstream output(words[3], std::ios::binary);
  const auto write = [&](const auto* elements, size_t size) { output.write(reinterpret_cast<const char*>(elements), size * sizeof *elements); };
  const straws::u32 rows = static_cast<straws::u32>(found.rows.size());
  write(&found.made, 1), write(&rows, 1), write(found.rows.data(), rows), write(found.hits.data(), found.hits.size());
  return !output.flush();
}
