// The device that is OpenMP's default when the queue is made. Where there is none, OpenMP falls back on the host.
//
// For a GPU, Clang needs -fopenmp-cuda-mode, which the CMake package adds. Without it Clang moves some of each thread's
// arrays to the card's small heap. That is slow, and ends in an illegal access once the heap is full.
#pragma once

#include <omp.h>

#include "common.cuh"

namespace gainsmith::layer {

// OpenMP's device may be a CPU too.
inline bool runs_on_gpu_there() { return true; }
#pragma omp declare variant(runs_on_gpu_there) match(device = {kind(gpu)})
inline bool runs_on_gpu() { return false; }

class backend {
 public:
  static constexpr const char* name = "openmp_target";

  backend() {
    bool on_host = true, on_gpu = false;
#pragma omp target map(from : on_host, on_gpu)
    on_host = omp_is_initial_device(), on_gpu = runs_on_gpu();
    number = on_host ? host : omp_get_default_device(), has_gpu = on_gpu;
  }

  // OpenMP does not tell a device's model.
  std::string device() const {
    if (number == host) return cpu_threads(omp_get_max_threads()) + ", for want of a device";
    return "OpenMP's device " + std::to_string(number) + (has_gpu ? ", a GPU" : ", a CPU");
  }

  bool is_gpu() const { return has_gpu; }

  memory allocate(size_t bytes) {
    void* own = omp_target_alloc(bytes, number);
    if (!own) throw std::runtime_error("OpenMP: the device is out of memory");
    return {own, [number = number](void* old) { omp_target_free(old, number); }};
  }

  memory allocate_pinned(size_t) { return nullptr; }
  void upload(void* to, const void* from, size_t bytes) { check(omp_target_memcpy(to, from, bytes, 0, 0, number, host)); }
  void download(void* to, const void* from, size_t bytes) { check(omp_target_memcpy(to, from, bytes, 0, 0, host, number)); }

  template <class Work>
  void for_each(const Work& work) {
    if (sizeof work > work_room) works = allocate(sizeof work), work_room = sizeof work;
    upload(works.get(), &work, sizeof work);
    const void* own = works.get();
    // OpenMP does not tell a device's multiprocessors. A large card has about 128.
    const u32 teams = is_gpu() ? 128 * blocks_per_multiprocessor : 1, threads = teams * block_threads;
    const int target = number;
#pragma omp target teams distribute parallel for device(target) num_teams(teams) thread_limit(block_threads) is_device_ptr(own)
    for (u32 thread = 0; thread < threads; ++thread) run_strided(*static_cast<const Work*>(own), thread, threads);
  }

  // A target region has ended when the next statement begins.
  void wait() {}

 private:
  static void check(int error) {
    if (error != 0) throw std::runtime_error("OpenMP: a copy to or from the device failed");
  }

  int host = omp_get_initial_device(), number;
  bool has_gpu;
  memory works;
  size_t work_room = 0;
};

}  // namespace gainsmith::layer
