// Alpaka 3: a queue of the first GPU under nvcc or hipcc, and otherwise of the CPU, with OpenMP if that is on.
#pragma once

#include <alpaka/alpaka.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "common.cuh"

namespace gainsmith::layer {

class backend {
#if ALPAKA_LANG_CUDA
  static constexpr std::tuple target{alpaka::api::cuda, alpaka::deviceKind::nvidiaGpu, alpaka::exec::gpuCuda};
#elif ALPAKA_LANG_HIP
  static constexpr std::tuple target{alpaka::api::hip, alpaka::deviceKind::amdGpu, alpaka::exec::gpuHip};
#elif defined(_OPENMP)
  static constexpr std::tuple target{alpaka::api::host, alpaka::deviceKind::cpu, alpaka::exec::cpuOmpBlocks};
#else
  static constexpr std::tuple target{alpaka::api::host, alpaka::deviceKind::cpu, alpaka::exec::cpuSerial};
#endif
  static constexpr auto api = std::get<0>(target);
  static constexpr auto kind = std::get<1>(target);
  static constexpr auto executor = std::get<2>(target);
  static constexpr bool on_host = api == alpaka::api::host;

 public:
  static constexpr const char* name = "alpaka";

  std::string device() const { return on_host ? cpu_threads(blocks) : own.getName(); }
  bool is_gpu() const { return !on_host; }
  memory allocate(size_t bytes) { return keep(alpaka::onHost::alloc<char>(own, bytes)); }
  memory allocate_pinned(size_t bytes) { return on_host ? nullptr : keep(alpaka::onHost::allocMapped<char>(own, bytes)); }
  void upload(void* to, const void* from, size_t bytes) { copy(api, to, alpaka::api::host, from, bytes); }
  void download(void* to, const void* from, size_t bytes) { copy(alpaka::api::host, to, api, from, bytes); }

  template <class Work>
  void for_each(const Work& work) {
    const alpaka::onHost::ThreadSpec grid{blocks, on_host ? 1 : block_threads, executor};
    queue.enqueue(grid, alpaka::KernelBundle{kernel<Work>{work}});
  }

  void wait() { alpaka::onHost::wait(queue); }

  // It is public for nvcc, which launches no private type.
  template <class Work>
  struct kernel {
    Work work;

    ALPAKA_FN_ACC void operator()(const auto& acc) const {
      using namespace alpaka::onAcc;
      const u32 thread = acc.getIdxWithin(origin::grid, unit::threads).x();
      const u32 threads = acc.getExtentsOf(origin::grid, unit::threads).x();
      if constexpr (on_host) {
        // Alpaka gives each thread its blocks beforehand, so each takes slices from all over.
        const u32 slices = slices_per_thread * threads;
        for (u32 slice = thread; slice < slices; slice += threads) run_slice(work, slice, slices);
      } else {
        run_strided(work, thread, threads);
      }
    }
  };

 private:
  static memory keep(auto buffer) {
    return {buffer.data(), [buffer](void*) {}};
  }

  void copy(auto to_api, void* to, auto from_api, const void* from, size_t bytes) {
    auto view = alpaka::makeView(to_api, static_cast<char*>(to), alpaka::Vec{bytes});
    alpaka::onHost::memcpy(queue, view, alpaka::makeView(from_api, static_cast<const char*>(from), alpaka::Vec{bytes}));
  }

  u32 count_blocks() const {
    if (!on_host) return blocks_per_multiprocessor * own.getDeviceProperties().multiProcessorCount;
#ifdef _OPENMP
    return omp_get_max_threads();
#else
    return 1;
#endif
  }

  // A queue of the CPU that does not block has a thread of its own, to which every stage is handed over.
  using blocking = std::conditional_t<on_host, alpaka::queueKind::Blocking, alpaka::queueKind::NonBlocking>;
  using device_type = decltype(alpaka::onHost::makeDeviceSelector(api, kind).makeDevice(0));

  device_type own = alpaka::onHost::makeDeviceSelector(api, kind).makeDevice(0);
  decltype(std::declval<device_type&>().makeQueue(blocking{})) queue = own.makeQueue(blocking{});
  u32 blocks = count_blocks();
};

}  // namespace gainsmith::layer
