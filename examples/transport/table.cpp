// Prints the table of the transport: where 60,000 tracks start, and where they end.

#include <cstdio>

#include "fringe.hpp"

int main() {
  std::mt19937 generator(1);
  std::puts("x,y,tx,ty,qop,x1,y1");
  for (int row = 0; row < 60'000; ++row) {
    const auto t = fringe::random_track(generator);
    const auto end = fringe::true_end(t);
    std::printf("%.9g,%.9g,%.9g,%.9g,%.9g,%.9g,%.9g\n", t.x, t.y, t.tx, t.ty, t.qop, end.x, end.y);
  }
}
