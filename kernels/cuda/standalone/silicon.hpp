// The job of a silicon tracker: the automaton, the following and the fit. Its batches hold one event each.
//
// A job is made once for each batch in flight. `setup.hpp` names the one that the program runs.
#pragma once

#include "sample.hpp"
#include "selector.cuh"

namespace gainsmith::standalone {

template <class Field, class Gain>
class silicon {
  using reconstruction = selector::reconstruction<Field, Gain>;

 public:
  silicon(const std::string& folder, const sample& all, bool is_alone)
      : field(all),
        own(read_file(folder, "tables.bin", [&](std::istream& tables) { return reconstruction(tables, field.settings()); })) {
    own.is_alone = is_alone;
  }

  chain::tracks reconstruct(const batch& event) { return own.reconstruct(event.hits); }

 private:
  physics<Field> field;
  reconstruction own;
};

}  // namespace gainsmith::standalone
