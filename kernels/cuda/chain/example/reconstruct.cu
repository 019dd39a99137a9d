// Reconstructs one of ACTS's events, and prints its tracks as `track_hits.csv` has them.
//
//   gainsmith headers --detector detectors.csv --field solenoid --tuning tuning --out chain
//   nvcc -std=c++17 -O2 -arch=native -I chain/include chain/reconstruct.cu -o reconstruct
//   ./reconstruct chain/tables.bin event000000000-measurements.csv
//
// `g++ -x c++` builds it too, for the host. The field is that of the tables. To see how a program gives its own, put a
// uniform field's tesla between the two files.

#include <fstream>
#include <iostream>
#include <sstream>

#include "chain/chain.cuh"
#include "field.cuh"
#include "selector.cuh"

using namespace gainsmith;

static std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream row(line);
  for (std::string cell; std::getline(row, cell, ',');) cells.push_back(cell);
  return cells;
}

template <class Reconstruction>
static void print_tracks(Reconstruction chain, std::istream& measurements) {
  // In your own program the hits come from memory.
  std::vector<chain::hit> hits;
  std::vector<std::string> ids;
  std::string line;
  if (!std::getline(measurements, line)) throw std::runtime_error("the measurements cannot be read");
  const auto names = cells_of(line);
  while (std::getline(measurements, line)) {
    const auto cells = cells_of(line);
    const auto cell = [&](const std::string& name) {
      const size_t column = std::find(names.begin(), names.end(), name) - names.begin();
      if (cells.size() != names.size() || column == names.size()) throw std::runtime_error("no " + name + " in " + line);
      return cells[column];
    };
    const auto number = [&](const char* name) { return std::stof(cell(name)); };
    hits.push_back({chain.module_of(std::stoull(cell("geometry_id"))),
                    {number("local0"), number("local1")},
                    {number("var_local0"), number("var_local1")}});
    ids.push_back(cell("measurement_id"));
  }

  const chain::tracks found = chain.reconstruct(hits);
  std::cout << "event,track,measurement_id\n";
  for (size_t number = 0; number < found.rows.size(); ++number) {
    const chain::track& track = found.rows[number];
    for (unsigned k = 0; k < track.hits; ++k) std::cout << "0," << number << ',' << ids[found.hits[track.first + k]] << '\n';
  }
}

int main(int count, char** words) try {
  if (count != 3 && count != 4) throw std::runtime_error("usage: reconstruct TABLES [TESLA] MEASUREMENTS");
  std::ifstream tables(words[1], std::ios::binary), measurements(words[count - 1]);
  if (count == 3) {
    print_tracks(selector::reconstruction<chain::tables_field>(tables), measurements);
  } else {
    const fit::settings<fit::field_along_z> own = {{std::stof(words[2])}, chain::pion_mass};
    print_tracks(selector::reconstruction<fit::field_along_z>(tables, own), measurements);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
