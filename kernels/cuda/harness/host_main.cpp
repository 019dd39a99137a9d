// The host's launcher for verify.cuh: `program FUNCTION INPUT OUTPUT` maps one file of rows to another.

#include <cstdio>
#include <cstring>

namespace gainsmith_harness {

template <class In, class Out>
int map_rows(void (*function)(const In&, Out&), const char* from, const char* to) {
  std::FILE* input = std::fopen(from, "rb");
  std::FILE* output = std::fopen(to, "wb");
  if (!input || !output) return 1;
  In in;
  Out out;
  while (std::fread(&in, sizeof in, 1, input) == 1) {
    function(in, out);
    if (std::fwrite(&out, sizeof out, 1, output) != 1) return 1;
  }
  return std::fclose(output) != 0;
}

}  // namespace gainsmith_harness

int main(int count, char** arguments) {
  namespace harness = gainsmith_harness;
  if (count != 4) return 1;
#ifdef HARNESS_LAYERS
  if (!std::strcmp(arguments[1], "network")) return harness::map_rows(harness::network, arguments[2], arguments[3]);
  if (!std::strcmp(arguments[1], "tables")) return harness::map_rows(harness::tables, arguments[2], arguments[3]);
#endif
  return harness::map_rows(harness::HARNESS_FUNCTION_NAME, arguments[2], arguments[3]);
}
