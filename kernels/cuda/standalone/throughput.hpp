// Events per second, from hits in the host's memory to tracks there, with a thread and a job for each batch in flight.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <future>

#include "sample.hpp"

namespace gainsmith::standalone {

struct throughput {
  double events_per_second;  // The median of the runs.
  double spread;             // The fastest less the slowest, over the median.
};

// Calls `work(job)` for all jobs at once, and returns the seconds that this took.
template <class Job, class Work>
double time_all(std::deque<Job>& jobs, Work work) {
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::future<void>> others;
  for (size_t k = 1; k < jobs.size(); ++k) others.push_back(std::async(std::launch::async, work, std::ref(jobs[k])));
  work(jobs[0]);
  for (auto& other : others) other.get();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Each run goes through the whole sample so often that it lasts `seconds` or more. `tracks` are the number that each
// batch gave when it was checked, and must give again.
template <class Job>
throughput measure(std::deque<Job>& jobs, const sample& all, const std::vector<size_t>& tracks, double seconds) {
  constexpr size_t runs = 3;
  const size_t batches = all.batches.size();
  const auto run = [&](size_t passes) {
    std::atomic<size_t> next{0};
    return time_all(jobs, [&](Job& job) {
      for (size_t turn; (turn = next++) < passes * batches;) {
        if (job.reconstruct(all.batches[turn % batches]).rows.size() == tracks[turn % batches]) continue;
        throw std::runtime_error("batch " + std::to_string(turn % batches) + " gave other tracks when it was run again");
      }
    });
  };

  // So every job has its arrays.
  const auto has_fewer_hits = [](const batch& a, const batch& b) { return a.hits.size() < b.hits.size(); };
  time_all(jobs, [&](Job& job) { job.reconstruct(*std::max_element(all.batches.begin(), all.batches.end(), has_fewer_hits)); });

  // Several turns for each job, or the run would be mostly its end, where some have nothing to do.
  size_t passes = (4 * jobs.size() + batches - 1) / batches;
  std::vector<double> rates;
  while (rates.size() < runs) {
    const double taken = run(passes);
    if (taken >= seconds || !rates.empty()) rates.push_back(passes * all.events() / taken);
    else passes = static_cast<size_t>(passes * 1.2 * seconds / taken) + 1;
  }
  std::sort(rates.begin(), rates.end());
  return {rates[runs / 2], (rates.back() - rates.front()) / rates[runs / 2]};
}

}  // namespace gainsmith::standalone
