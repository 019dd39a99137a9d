// Kokkos 3.4 or later: an instance of its default execution space. It starts Kokkos unless the program has.
#pragma once

#include <Kokkos_Core.hpp>
#include <cstdlib>
#include <vector>

#include "common.cuh"

namespace gainsmith::layer {

class backend {
  using space = Kokkos::DefaultExecutionSpace;
  static constexpr bool on_host = Kokkos::SpaceAccessibility<space, Kokkos::HostSpace>::accessible;

 public:
  static constexpr const char* name = "kokkos";

  std::string device() const {
    return std::string("Kokkos::") + space::name() + (on_host ? ", " + cpu_threads(instance.concurrency()) : "");
  }

  bool is_gpu() const { return !on_host; }
  memory allocate(size_t bytes) { return allocate_in<space::memory_space>(bytes); }

  memory allocate_pinned([[maybe_unused]] size_t bytes) {
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
    if (!on_host) return allocate_in<Kokkos::SharedHostPinnedSpace>(bytes);
#endif
    return nullptr;
  }

  void upload(void* to, const void* from, size_t bytes) { copy<space::memory_space, Kokkos::HostSpace>(to, from, bytes); }
  void download(void* to, const void* from, size_t bytes) { copy<Kokkos::HostSpace, space::memory_space>(to, from, bytes); }

  template <class Work>
  void for_each(const Work& work) {
    if constexpr (on_host) {
      const u32 slices = slices_per_thread * instance.concurrency();
      Kokkos::RangePolicy<space, Kokkos::Schedule<Kokkos::Dynamic>> range(instance, 0, slices);
      Kokkos::parallel_for("gainsmith", range.set_chunk_size(1), share<Work>{work, slices});
    } else {
      // Half of what the device holds at once. Without the hint Kokkos passes a large stage through constant memory,
      // for which all instances queue.
      const u32 threads = instance.concurrency() / 2;
      const Kokkos::RangePolicy<space, Kokkos::LaunchBounds<block_threads>> range(instance, 0, threads);
      const auto light = Kokkos::Experimental::require(range, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
      Kokkos::parallel_for("gainsmith", light, share<Work>{work, threads});
    }
  }

  void wait() { instance.fence(); }

  // It is public for nvcc, which launches no private type.
  template <class Work>
  struct share {
    Work work;
    u32 shares;

    KOKKOS_FORCEINLINE_FUNCTION void operator()(u32 own) const {
      if constexpr (on_host) run_slice(work, own, shares);
      else run_strided(work, own, shares);
    }
  };

 private:
  static space new_instance() {
    [[maybe_unused]] static const bool has_started =
        !Kokkos::is_initialized() && (Kokkos::initialize(), std::atexit([] { Kokkos::finalize(); }) == 0);
#if KOKKOS_VERSION >= 40000
    return Kokkos::Experimental::partition_space(space(), std::vector<int>{1})[0];
#else
    return {};
#endif
  }

  template <class Memory>
  static memory allocate_in(size_t bytes) {
    return {Kokkos::kokkos_malloc<Memory>("gainsmith", bytes), [](void* old) { Kokkos::kokkos_free<Memory>(old); }};
  }

  template <class To, class From>
  void copy(void* to, const void* from, size_t bytes) {
    Kokkos::deep_copy(instance, Kokkos::View<char*, To, Kokkos::MemoryUnmanaged>(static_cast<char*>(to), bytes),
                      Kokkos::View<const char*, From, Kokkos::MemoryUnmanaged>(static_cast<const char*>(from), bytes));
  }

  space instance = new_instance();
};

}  // namespace gainsmith::layer
