// The standard library's parallel algorithms, on the host. GCC's need TBB.
#pragma once

#include <execution>
#include <numeric>
#include <thread>
#include <vector>

#include "common.cuh"

namespace gainsmith::layer {

class backend : public host_backend {
 public:
  static constexpr const char* name = "stdpar";

  backend() { std::iota(slices.begin(), slices.end(), 0); }

  // The standard does not tell how many.
  std::string device() const { return "the standard library's CPU threads"; }

  template <class Work>
  void for_each(const Work& work) {
    const auto run = [&](u32 slice) { run_slice(work, slice, static_cast<u32>(slices.size())); };
    std::for_each(std::execution::par, slices.begin(), slices.end(), run);
  }

 private:
  std::vector<u32> slices = std::vector<u32>(slices_per_thread * std::max(1u, std::thread::hardware_concurrency()));
};

}  // namespace gainsmith::layer
