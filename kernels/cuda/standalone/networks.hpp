// Asks each network on the device what gainsmith has asked its model, and compares the answers bit for bit.
#pragma once

#include "sample.hpp"

namespace gainsmith::standalone {

// A row is a classifier's inputs. The answer is its status, its margin and its score.
template <class Model, int Inputs>
struct classifier {
  static constexpr u32 inputs = Inputs, words = 3;

  GAINSMITH_FN static void ask(const float* row, u32* answer) {
    float in[Inputs];
    for (int k = 0; k < Inputs; ++k) in[k] = row[k];
    const auto made = Model::of(in);
    answer[0] = static_cast<u32>(made.inputs), answer[1] = static_cast<u32>(made.margin), answer[2] = formulas::to_bits(made.score);
  }
};

// A row is x, P and V, with H = [I 0]. The answer is whether the network takes it, and then its K.
template <class Gain>
struct gain {
  static constexpr u32 inputs = 6 + 36 + 4, words = 1 + 12;

  GAINSMITH_FN static void ask(const float* row, u32* answer) {
    float x[6], P[6][6], V[2][2], K[6][2];
    for (int k = 0; k < 36; ++k) x[k / 6] = row[k / 6], P[k / 6][k % 6] = row[6 + k];
    for (int k = 0; k < 4; ++k) V[k / 2][k % 2] = row[42 + k];
    answer[0] = Gain::approximate(x, P, {{0, 1}, {1, 1}}, V, K);
    for (int k = 0; k < 12; ++k) answer[1 + k] = answer[0] ? formulas::to_bits(K[k / 2][k % 2]) : 0;
  }
};

template <class Network>
struct ask_all {
  const float* rows;
  u32* answers;
  u32 count;

  GAINSMITH_FN u32 size() const { return count; }
  GAINSMITH_FN void operator()(u32 row) const { Network::ask(rows + row * Network::inputs, answers + row * Network::words); }
};

struct network_check {
  size_t networks = 0, rows = 0, mismatches = 0;
};

template <class... Networks>
struct networks {
  static network_check check(const std::vector<questions>& all) {
    if (all.size() != sizeof...(Networks)) throw std::runtime_error("the sample is of other networks than the program");
    network_check tally;
    (add<Networks>(all[tally.networks], tally), ...);
    return tally;
  }

 private:
  template <class Network>
  static void add(const questions& asked, network_check& tally) {
    ask_all<Network> work = {nullptr, nullptr, static_cast<u32>(asked.rows.size() / Network::inputs)};
    if (work.count == 0 || asked.answers.size() != work.count * Network::words) throw std::runtime_error("the sample is damaged");
    layer::queue queue;
    queue.upload(work.rows, asked.rows);
    // A row that is never written cannot pass.
    queue.upload(work.answers, std::vector<u32>(asked.answers.size(), ~0u));
    queue.for_each(work);
    const std::vector<u32> answers = queue.fetch(work.answers, asked.answers.size());
    for (size_t word = 0; word < answers.size(); word += Network::words) {
      tally.mismatches += !std::equal(&answers[word], &answers[word] + Network::words, &asked.answers[word]);
    }
    ++tally.networks, tally.rows += work.count;
  }
};

}  // namespace gainsmith::standalone
