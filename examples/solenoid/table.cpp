// Prints the table to train on. Br is odd in z and Bz is even, so z >= 0 is enough.

#include <cstdio>

#include "exact.hpp"

int main() {
  std::mt19937 generator(1);
  std::puts("r,z,br,bz");
  for (int row = 0; row < 100000; ++row) {
    const auto [r, z] = coil::random_point(generator);
    const auto [br, bz] = coil::field(r, std::fabs(z));
    std::printf("%.9g,%.9g,%.9g,%.9g\n", r, std::fabs(z), br, bz);
  }
}
