// A user's program that gives the chain and the straw finder what they must refuse: `program CHAIN COIL STRAWS`, with
// the tables of `silicon` in 2 T, of `silicon` in a solenoid, and of `forward` in its dipole. It prints each outcome.

#include <fstream>
#include <iostream>

#include "straws/straws.cuh"

using namespace gainsmith;

template <class Call>
static void attempt(const char* name, Call call) try {
  call();
  std::cout << name << ": accepted\n";
} catch (const std::runtime_error& error) {
  std::cout << name << ": " << error.what() << '\n';
}

template <class Field>
static chain::reconstruction<Field> open_chain(const char* path, Field field) {
  std::ifstream tables(path, std::ios::binary);
  return {tables, {field, chain::pion_mass}};
}

int main(int count, char** words) {
  if (count != 4) return 1;
  attempt("stronger", [&] { open_chain(words[1], fit::field_along_z{2.02f}); });
  attempt("reversed", [&] { open_chain(words[1], fit::field_along_z{-2}); });
  attempt("coil for uniform", [&] { open_chain(words[1], fit::solenoid{2, 1200, 6000}); });
  attempt("uniform for coil", [&] { open_chain(words[2], fit::field_along_z{2}); });
  attempt("coil", [&] { open_chain(words[2], fit::solenoid{2, 1200, 6000}); });
  attempt("no dipole", [&] {
    std::ifstream tables(words[3], std::ios::binary);
    straws::finder(tables).reconstruct({0}, {}, fit::settings<fit::field_along_z>{{2}, chain::pion_mass});
  });

  auto silicon = open_chain(words[1], fit::field_along_z{2});
  // The first module of the innermost layer.
  const chain::hit hit = {silicon.module_of(2ull << 56 | 2ull << 36 | 1 << 8), {0, 0}, {1e-4f, 1e-4f}};
  const auto refit = [&](const char* name, unsigned first, unsigned hits, unsigned last_hit) {
    chain::track row = {};
    row.first = first, row.hits = hits;
    attempt(name, [&] { silicon.refit({hit, hit}, {std::vector<chain::track>(1000, row), {0, 1, 0, last_hit}}); });
  };
  refit("shared range", 0, 4, 1);
  refit("empty", 0, 0, 1);
  refit("long", 2, 3, 1);
  refit("wrapped", ~0u, 2, 1);
  refit("unknown hit", 0, 4, 2);
}
