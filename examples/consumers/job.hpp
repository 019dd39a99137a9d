// What the consumers share: updates from a log, the gains that `gainsmith predict` gave for them,
// a clock and the comparison.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "kalman_gain.cuh"

struct update {
  float P[6][6], V[2][2];
};

struct answer {
  float K[6][2];
  kalman_gain::status status;
};

class job {
 public:
  std::vector<update> updates;
  std::vector<answer> answers;

  // The arguments are LOG.csv GAINS.csv [COPIES]. Each 2D update of the log must have H = [I 0].
  job(int count, char** arguments) {
    if (count < 3) fail("usage: consumer LOG.csv GAINS.csv [COPIES]");
    const auto log = read<70>(arguments[1]);  // x, P, H, V and K.
    expected = read<12>(arguments[2]);
    if (log.empty() || log.size() != expected.size()) fail("the two files must hold the same updates");
    for (int copy = 0; copy < std::max(1, count > 3 ? std::atoi(arguments[3]) : 1); ++copy) {
      for (const auto& row : log) {
        update& u = updates.emplace_back();
        for (int k = 0; k < 36; ++k) u.P[k / 6][k % 6] = static_cast<float>(row[6 + k]);
        for (int k = 0; k < 4; ++k) u.V[k / 2][k % 2] = static_cast<float>(row[54 + k]);
      }
    }
    answers.resize(updates.size(), {{}, kalman_gain::status::invalid});
  }

  // Keeps the fastest of the runs of one second. `run` must wait for its own end.
  template <class Run>
  void time(Run run) {
    using clock = std::chrono::steady_clock;
    run();
    for (const auto began = clock::now(); clock::now() - began < std::chrono::seconds(1);) {
      const auto start = clock::now();
      run();
      seconds = std::min(seconds, std::chrono::duration<double>(clock::now() - start).count());
    }
  }

  // A network's gain must be the model's bit for bit, and the closed form's must be within the
  // rounding of a float. Returns the program's exit status.
  int report(const std::string& where) const {
    std::size_t from_network = 0, mismatches = 0;
    for (std::size_t n = 0; n < answers.size(); ++n) {
      const bool is_network = answers[n].status == kalman_gain::status::network;
      bool agrees = true;
      for (int k = 0; k < 12; ++k) {
        const double wanted = expected[n % expected.size()][k], got = answers[n].K[k / 2][k % 2];
        agrees &= is_network ? got == wanted : std::fabs(got - wanted) <= 1e-4 * (1 + std::fabs(wanted));
      }
      from_network += is_network;
      mismatches += !agrees;
    }
    std::printf("%s: %zu mismatches in %zu gains, %zu of them the network's; %.2f M gains/s\n", where.c_str(),
                mismatches, answers.size(), from_network, static_cast<double>(answers.size()) / seconds / 1e6);
    return mismatches != 0 || from_network == 0;
  }

  [[noreturn]] static void fail(const std::string& why) {
    std::fprintf(stderr, "error: %s\n", why.c_str());
    std::exit(2);
  }

 private:
  std::vector<std::array<double, 12>> expected;
  double seconds = 1e9;

  // The rows of a CSV file that hold `Columns` numbers, which leaves out headers and 1D updates.
  template <std::size_t Columns>
  static std::vector<std::array<double, Columns>> read(const std::string& path) {
    std::ifstream file(path);
    if (!file) fail("cannot read " + path);
    std::vector<std::array<double, Columns>> rows;
    for (std::string line; std::getline(file, line);) {
      std::replace(line.begin(), line.end(), ',', ' ');
      std::istringstream cells(line);
      std::array<double, Columns> row;
      for (double& cell : row) cells >> cell;
      if (cells) rows.push_back(row);
    }
    return rows;
  }
};
