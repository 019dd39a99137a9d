// The job of a forward spectrometer: the straw finder and the fit. Its batches hold many events.
#pragma once

#include "sample.hpp"
#include "straws/straws.cuh"

namespace gainsmith::standalone {

// A straw measures one coordinate, so its gain is always the closed form.
template <class Field, class>
class spectrometer {
 public:
  spectrometer(const std::string& folder, const sample& all, bool)
      : field(all), finder(read_file(folder, "tables.bin", [](std::istream& tables) { return straws::finder(tables); })) {}

  // The sample has each event's hits in the order of their straws.
  chain::tracks reconstruct(const batch& events) {
    hits.resize(events.hits.size());
    std::transform(events.hits.begin(), events.hits.end(), hits.begin(), [&](const chain::hit& own) {
      return straws::hit{finder.straw_of_module(own.module), own.local[0], own.variance[0]};
    });
    const straws::found found = finder.reconstruct(events.starts, hits, field.settings());
    chain::tracks all = {{}, std::vector<u32>(found.hits.size())};
    all.rows.reserve(found.rows.size());
    for (const auto& [event, track] : found.rows) {
      all.rows.push_back(track);
      for (u32 at = track.first; at < track.first + track.hits; ++at) all.hits[at] = events.starts[event] + (found.hits[at] >> 1);
    }
    return all;
  }

 private:
  physics<Field> field;
  straws::finder finder;
  std::vector<straws::hit> hits;
};

}  // namespace gainsmith::standalone
