// OpenMP on the host, with as many threads as OMP_NUM_THREADS says.
#pragma once

#include <omp.h>

#include "common.cuh"

namespace gainsmith::layer {

struct backend : host_backend {
  static constexpr const char* name = "openmp";

  std::string device() const { return cpu_threads(omp_get_max_threads()); }

  template <class Work>
  void for_each(const Work& work) {
    const u32 slices = slices_per_thread * omp_get_max_threads();
#pragma omp parallel for schedule(dynamic)
    for (u32 slice = 0; slice < slices; ++slice) run_slice(work, slice, slices);
  }
};

}  // namespace gainsmith::layer
