// Plain C++: one index after another, on the thread that calls.
#pragma once

#include "common.cuh"

namespace gainsmith::layer {

struct backend : host_backend {
  static constexpr const char* name = "serial";

  std::string device() const { return cpu_threads(1); }

  // Backward, so that a result which depends on the order shows beside Rust's.
  template <class Work>
  void for_each(const Work& work) {
    for (u32 index = work.size(); index-- > 0;) work(index);
  }
};

}  // namespace gainsmith::layer
