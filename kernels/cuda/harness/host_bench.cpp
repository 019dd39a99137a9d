// Times a header or its source on the host: `program header|source ROWS OUTPUT` writes the seconds of the fastest pass over
// the rows in 20 ms. It follows answers.cuh.

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

namespace gainsmith_harness {

template <float (*Answer)(const row&)>
double fastest_pass(const std::vector<char>& bytes) {
  using clock = std::chrono::steady_clock;
  const row* rows = reinterpret_cast<const row*>(bytes.data());
  std::vector<float> answers(bytes.size() / sizeof(row));
  double best = 1e30;
  for (const auto began = clock::now(); clock::now() - began < std::chrono::milliseconds(20);) {
    const auto start = clock::now();
    for (size_t at = 0; at < answers.size(); ++at) answers[at] = Answer(rows[at]);
    asm volatile("" : : "r"(answers.data()), "r"(rows) : "memory");
    best = std::min(best, std::chrono::duration<double>(clock::now() - start).count());
  }
  return best;
}

}  // namespace gainsmith_harness

int main(int count, char** arguments) {
  using namespace gainsmith_harness;
  if (count != 4) return 1;
  std::ifstream input(arguments[2], std::ios::binary);
  const std::vector<char> bytes(std::istreambuf_iterator<char>(input), {});
  const double seconds = arguments[1] == std::string("source") ? fastest_pass<by_source>(bytes) : fastest_pass<by_thread>(bytes);
  return !std::ofstream(arguments[3], std::ios::binary).write(reinterpret_cast<const char*>(&seconds), sizeof seconds);
}
