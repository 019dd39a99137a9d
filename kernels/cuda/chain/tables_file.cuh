// What the chain and the straw finder both read from a `tables.bin`: arrays, the modules' ids, and the field.
#pragma once

#include <algorithm>
#include <cstdio>
#include <istream>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "../fit/arguments.cuh"
#include "../layer/layer.cuh"
#include "stages/fits.cuh"

namespace gainsmith::chain {

using layer::u32, layer::u64;

// The next array of a file in which each follows its size in bytes.
template <class T>
std::vector<T> read_array(std::istream& file) {
  u64 bytes = 0;
  file.read(reinterpret_cast<char*>(&bytes), sizeof bytes);
  if (!file || bytes % sizeof(T) != 0 || bytes >> 32) throw std::runtime_error("the tables are missing or damaged");
  std::vector<T> array(bytes / sizeof(T));
  if (!file.read(reinterpret_cast<char*>(array.data()), bytes)) throw std::runtime_error("the tables end early");
  return array;
}

inline std::string read_text(std::istream& file) {
  const auto letters = read_array<char>(file);
  return {letters.begin(), letters.end()};
}

// Reads the next arrays of a file, and sends each to the device.
template <class... T>
void load(layer::queue& queue, std::istream& file, T*&... buffers) {
  (queue.upload(buffers, read_array<T>(file)), ...);
}

// Finds the position of one of ACTS's geometry ids in a list, in which 0 stands for none.
// `tracking/events/src/ids.rs` explains when the lowest byte counts.
class id_index {
 public:
  id_index() = default;

  explicit id_index(const std::vector<u64>& ids) {
    if (fill(ids)) return;
    shift = 0;
    fill(ids);
  }

  // `noun` says in an error what was looked for.
  u32 position_of(u64 id, const char* noun) const {
    const auto known = positions.find(id >> shift);
    if (known == positions.end()) throw std::runtime_error(std::string("no ") + noun + " has the id " + std::to_string(id));
    return known->second;
  }

 private:
  // Whether every id has a module's number above its lowest byte, and a key of its own.
  bool fill(const std::vector<u64>& ids) {
    bool is_sound = true;
    positions.clear();
    for (u32 at = 0; at < ids.size(); ++at) {
      if (ids[at] != 0) is_sound &= positions.emplace(ids[at] >> shift, at).second && (ids[at] >> 8 & 0xfffff) != 0;
    }
    return is_sound;
  }

  int shift = 8;
  std::unordered_map<u64, u32> positions;
};

// The name by which the tables know a type of field.
template <class Field>
constexpr const char* field_name = "";
#define GAINSMITH_NAME_FIELD(type) \
  template <>                      \
  inline constexpr const char* field_name<fit::type> = #type;
GAINSMITH_NAME_FIELD(field_along_z)
GAINSMITH_NAME_FIELD(uniform_field)
GAINSMITH_NAME_FIELD(solenoid)
GAINSMITH_NAME_FIELD(even_map<2>)
GAINSMITH_NAME_FIELD(even_map<3>)
GAINSMITH_NAME_FIELD(field_map<2>)
GAINSMITH_NAME_FIELD(field_map<3>)
#undef GAINSMITH_NAME_FIELD

// The field and the particle for which the tables were written.
class stored_physics {
 public:
  explicit stored_physics(std::istream& file)
      : type(read_text(file)), arguments(read_array<fit::launcher::arguments>(file).at(0)), table(read_array<float>(file)) {}

  // It sends any map to `on_device`.
  template <class Field>
  fit::settings<Field> settings(layer::queue& queue, float*& on_device) const {
    if constexpr (field_name<Field>[0] != 0) {
      if (type == field_name<Field>) {
        queue.upload(on_device, table);
        fit::launcher::arguments placed = arguments;
        placed.table = on_device;
        fit::settings<Field> physics = {{}, arguments.mass, arguments.outlier_chi2};
        fit::launcher::read(placed, physics.field);
        return physics;
      }
    }
    throw std::runtime_error("the field of these tables is a `fit::" + type + "`: take that type, or give a field of your own");
  }

 private:
  std::string type;
  fit::launcher::arguments arguments;
  std::vector<float> table;
};

struct field_probe {
  fit::vec3 position, tesla;
};

// Puts a field's own value into each probe. Where it has none, that is 0.
template <class Field>
struct sample_field {
  Field field;
  field_probe* probes;
  u32 count;

  GAINSMITH_FN u32 size() const { return count; }

  GAINSMITH_FN void operator()(u32 index) const {
    const fit::vec3 at = probes[index].position;
    const formulas::Vec3 value = stages::sampled<Field>{field}.at(true, {at.x, at.y, at.z}) * (1 / fit::tesla_unit);
    probes[index].tesla = fit::detail::is_finite(value.z) ? fit::vec3{value.x, value.y, value.z} : fit::vec3{};
  }
};

// Refuses any field but the one for which the tables were written.
class field_check {
 public:
  // Two fields differ at a point if they do by this share of the strongest value.
  static constexpr float tolerance = 1e-3f;
  // Rounding decides at a coil's winding and on a map's edge, so this share of the points may differ.
  static constexpr float exceptions = 0.01f;

  void read(std::istream& file) { expected = read_array<field_probe>(file); }

  // The field is sampled on the queue's device, where its map lies. The last one that passed is not sampled again.
  template <class Field>
  void require(layer::queue& queue, const Field& field) {
    const std::string bytes(reinterpret_cast<const char*>(&field), sizeof field);
    if (bytes == passed) return;
    queue.upload(on_device, expected);
    queue.for_each(sample_field<Field>{field, on_device, static_cast<u32>(expected.size())});
    compare(queue.fetch(on_device, expected.size()));
    passed = bytes;
  }

 private:
  void compare(const std::vector<field_probe>& given) const {
    float strongest = 0;
    for (const field_probe& probe : expected) strongest = std::max(strongest, norm(probe.tesla.x, probe.tesla.y, probe.tesla.z));
    size_t differing = 0, worst = 0;
    const auto error = [&](size_t at) {
      const fit::vec3 a = given[at].tesla, b = expected[at].tesla;
      return norm(a.x - b.x, a.y - b.y, a.z - b.z);
    };
    for (size_t at = 0; at < given.size(); ++at) {
      differing += !(error(at) <= tolerance * strongest);
      if (!(error(at) <= error(worst))) worst = at;
    }
    if (differing <= exceptions * given.size()) return;
    throw std::runtime_error("the field is " + text(given[worst].tesla) + " T at " + text(given[worst].position) +
                             " mm, but the tables were written for " + text(expected[worst].tesla) +
                             " T there: run `gainsmith headers` with this field");
  }

  static float norm(float x, float y, float z) { return sqrtf(x * x + y * y + z * z); }

  static std::string text(fit::vec3 v) {
    char letters[64];
    std::snprintf(letters, sizeof letters, "(%.4g, %.4g, %.4g)", v.x, v.y, v.z);
    return letters;
  }

  std::vector<field_probe> expected;
  field_probe* on_device = nullptr;
  std::string passed;
};

}  // namespace gainsmith::chain
