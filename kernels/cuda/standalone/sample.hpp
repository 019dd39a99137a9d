// What `gainsmith headers --events` writes for this program. `kernels/src/standalone` is the other side.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "chain/chain.cuh"
#include "fit/arguments.cuh"

namespace gainsmith::standalone {

using layer::u32, layer::u64;

// Opens a file of the folder, and names it in whatever `read` throws.
template <class Read>
auto read_file(const std::string& folder, const std::string& name, Read read) {
  const std::string path = folder + "/" + name;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error(path + " cannot be read: `gainsmith headers --events` writes it");
  try {
    return read(file);
  } catch (const std::exception& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

template <class T>
std::vector<T> read_array(std::istream& file) try {
  return chain::read_array<T>(file);
} catch (const std::runtime_error&) {
  throw std::runtime_error("it is damaged, or ends early");
}

// Events that are reconstructed together, and the tracks that gainsmith found in them.
struct batch {
  std::vector<u32> starts;  // Where each event's hits begin, and their end.
  std::vector<chain::hit> hits;
  chain::tracks expected;  // Their hits are positions among all the batch's.

  size_t events() const { return starts.size() - 1; }

  static batch read(std::istream& file) {
    batch b = {read_array<u32>(file), read_array<chain::hit>(file), {read_array<chain::track>(file), read_array<u32>(file)}};
    bool is_whole = b.starts.size() > 1 && std::is_sorted(b.starts.begin(), b.starts.end()) && b.starts.back() == b.hits.size();
    for (const chain::track& track : b.expected.rows) is_whole &= u64{track.first} + track.hits <= b.expected.hits.size();
    if (!is_whole) throw std::runtime_error("it is damaged");
    return b;
  }
};

// Rows of a network's inputs, and the words that gainsmith's model answers to them.
struct questions {
  std::vector<float> rows;
  std::vector<u32> answers;
};

struct sample {
  fit::launcher::arguments physics;
  std::vector<float> field_table;
  std::vector<questions> networks;
  std::vector<batch> batches;

  // `setup` is what the file says of the program that it was written for.
  static sample read(std::istream& file, const std::string& setup) {
    if (chain::read_text(file) != "gainsmith sample 1") throw std::runtime_error("it is not a sample of this version of gainsmith");
    if (chain::read_text(file) != setup) throw std::runtime_error("it was written for another field, network or finder: build the program again");
    const auto counts = read_array<u64>(file);
    const auto physics = read_array<fit::launcher::arguments>(file);
    if (counts.size() != 2 || counts[1] == 0 || physics.size() != 1) throw std::runtime_error("it is damaged");
    sample all = {physics[0], read_array<float>(file), {}, {}};
    while (all.networks.size() < counts[0]) all.networks.push_back({read_array<float>(file), read_array<u32>(file)});
    while (all.batches.size() < counts[1]) all.batches.push_back(batch::read(file));
    return all;
  }

  size_t events() const {
    size_t count = 0;
    for (const batch& own : batches) count += own.events();
    return count;
  }
};

// The settings of the fit. A map's table must be on the device.
template <class Field>
class physics {
 public:
  explicit physics(const sample& all) : arguments(all.physics) {}

  fit::settings<Field> settings() const {
    fit::settings<Field> own = {{}, arguments.mass, arguments.outlier_chi2};
    fit::launcher::read(arguments, own.field);
    return own;
  }

 private:
  fit::launcher::arguments arguments;
};

}  // namespace gainsmith::standalone
