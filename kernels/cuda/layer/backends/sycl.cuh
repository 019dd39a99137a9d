// SYCL 2020: an in-order queue of the default device, with unified shared memory.
#pragma once

#include <sycl/sycl.hpp>

#include "common.cuh"

namespace gainsmith::layer {

class backend {
 public:
  static constexpr const char* name = "sycl";

  std::string device() const {
    const std::string model = queue.get_device().get_info<sycl::info::device::name>();
    return is_gpu() ? model : cpu_threads(units) + " of " + model;
  }

  bool is_gpu() const { return on_gpu; }
  memory allocate(size_t bytes) { return own(sycl::malloc_device(bytes, queue)); }
  memory allocate_pinned(size_t bytes) { return on_gpu ? own(sycl::malloc_host(bytes, queue)) : nullptr; }
  void upload(void* to, const void* from, size_t bytes) { queue.memcpy(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) { queue.memcpy(to, from, bytes); }

  // On a CPU a group is one item, which keeps the compiler from running stages that diverge in the lanes of a vector.
  template <class Work>
  void for_each(const Work& work) {
    if (on_gpu) {
      const u32 threads = units * blocks_per_multiprocessor * block_threads;
      queue.parallel_for(sycl::nd_range<1>(threads, block_threads),
                         [=](sycl::nd_item<1> item) { run_strided(work, static_cast<u32>(item.get_global_id(0)), threads); });
    } else {
      const u32 slices = units * slices_per_thread;
      queue.parallel_for(sycl::nd_range<1>(slices, 1), [=](sycl::nd_item<1> item) [[sycl::reqd_work_group_size(1)]] {
        run_slice(work, static_cast<u32>(item.get_global_id(0)), slices);
      });
    }
  }

  void wait() { queue.wait_and_throw(); }

 private:
  static void rethrow(const sycl::exception_list& errors) {
    for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
  }

  memory own(void* pointer) {
    if (!pointer) throw std::runtime_error("SYCL: the device is out of memory");
    return {pointer, [context = queue.get_context()](void* old) { sycl::free(old, context); }};
  }

  sycl::queue queue{rethrow, sycl::property::queue::in_order{}};
  bool on_gpu = queue.get_device().is_gpu();
  u32 units = queue.get_device().get_info<sycl::info::device::max_compute_units>();
};

}  // namespace gainsmith::layer
