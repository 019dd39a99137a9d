// The same stages on the host: `program find INPUT OUTPUT`. The input is the event's description, then its
// modules, layers, pairs and pixels, each after its size in bytes. The output is the counters and the n-tuplets.

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

#include "../find.cuh"

using namespace gainsmith::find;

static std::vector<std::shared_ptr<void>> arrays;

template <class T>
static T* allocate(T*& array, size_t count) {
  arrays.push_back(std::shared_ptr<T[]>(array = new T[count]));
  return array;
}

template <class T>
static void read(std::FILE* file, const T*& array) {
  u64 bytes;
  T* own;
  if (std::fread(&bytes, sizeof bytes, 1, file) != 1) std::exit(1);
  array = allocate(own, bytes / sizeof(T));
  if (bytes % sizeof(T) != 0 || std::fread(own, 1, bytes, file) != bytes) std::exit(1);
}

int main(int count, char** words) {
  std::FILE* input = count == 4 ? std::fopen(words[2], "rb") : nullptr;
  std::FILE* output = input ? std::fopen(words[3], "wb") : nullptr;
  if (!output) return 1;
  const event* given;
  read(input, given);
  event e = *given;
  read(input, e.detector.modules), read(input, e.detector.layers), read(input, e.detector.pairs);
  read(input, e.pixels);
  const size_t pixels = e.pixel_count;
  allocate(e.count, 1), allocate(e.starts, clear_bins::size(e));
  allocate(e.sectors, e.row_count() / sector_rows * columns);
  allocate(e.places, pixels), allocate(e.points, pixels), allocate(e.fans, pixels), allocate(e.bids, pixels);
  allocate(e.taken, pixels), allocate(e.found, words_per_pixel * pixels);
  allocate(e.doublets, e.room.doublets), allocate(e.nodes, e.room.doublets);
  allocate(e.links, e.room.links), allocate(e.roots, e.room.roots);

  // Backward, so that a result which depends on the order shows beside Rust's.
  for_stages([&](auto stage, u32 round) {
    for (u32 index = stage.size(e); index-- > 0;) stage.run(e, index, round);
  });
  const bool written = std::fwrite(e.count, sizeof(counters), 1, output) == 1 &&
                       std::fwrite(e.found, sizeof(u32), e.count->words, output) == e.count->words;
  return std::fclose(output) != 0 || !written;
}
