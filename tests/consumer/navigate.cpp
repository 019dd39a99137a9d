// A user's program with the navigator: `program REACH_X REACH_Y REACH_Z`, in a folder that has the files
// `modules` and `nodes`. It turns a track on its first module, as an update would, and prints each module that it meets.

#include <cstdio>
#include <cstdlib>
#include <vector>

#include "navigate/navigate.cuh"

using namespace gainsmith;

template <class T>
static std::vector<T> read_array(const char* name) {
  std::vector<T> array;
  std::FILE* file = std::fopen(name, "rb");
  if (!file) std::exit(1);
  for (T item; std::fread(&item, sizeof item, 1, file) == 1;) array.push_back(item);
  std::fclose(file);
  return array;
}

int main(int count, char** words) {
  if (count != 4) return 1;
  const auto modules = read_array<navigate::module>("modules");
  const auto nodes = read_array<navigate::node>("nodes");
  const auto reach = [&](int axis) { return std::strtof(words[1 + axis], nullptr); };
  const navigate::detector geometry = {modules.data(), nodes.data(), {reach(0), reach(1), reach(2)}};
  const navigate::settings<fit::field_along_z> setup = {geometry, {2.0f}};
  const fit::surface perigee = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, fit::shape::line, 0};

  unsigned met[64];
  navigate::navigator track(setup);
  track.begin(perigee, {{0.5f, 3, 0.3f, 1, 0.5f, 0}, {}}, met, 64);
  std::puts("module,loc0,sigma");
  while (track.next()) {
    fit::state state = track.state();
    std::printf("%u,%.9g,%.9g\n", track.last_module(), state.parameters[fit::loc0], sqrtf(state.covariance[0]));
    if (track.count() == 1) {
      state.parameters[fit::phi] += 0.2f;
      track.set_state(state);
    }
  }
  return track.outcome() != fit::status::ok || track.is_out_of_room();
}
