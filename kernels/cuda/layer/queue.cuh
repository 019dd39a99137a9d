// A queue runs work on one back end, in order, and owns the arrays that the work uses.
//
// A program has one back end, which a macro such as GAINSMITH_LAYER_KOKKOS chooses. Without one it is CUDA under nvcc,
// HIP under hipcc, and otherwise serial.
#pragma once

#include <map>
#include <vector>

#if defined(GAINSMITH_LAYER_ALPAKA)
#include "backends/alpaka.cuh"
#elif defined(GAINSMITH_LAYER_KOKKOS)
#include "backends/kokkos.cuh"
#elif defined(GAINSMITH_LAYER_SYCL)
#include "backends/sycl.cuh"
#elif defined(GAINSMITH_LAYER_OPENMP)
#include "backends/openmp.cuh"
#elif defined(GAINSMITH_LAYER_OPENMP_TARGET)
#include "backends/openmp_target.cuh"
#elif defined(GAINSMITH_LAYER_STDPAR)
#include "backends/stdpar.cuh"
#elif defined(GAINSMITH_LAYER_SERIAL)
#include "backends/serial.cuh"
#elif defined(__CUDACC__) || defined(__HIP__)
#include "backends/cuda_hip.cuh"
#elif defined(GAINSMITH_LAYER_CUDA) || defined(GAINSMITH_LAYER_HIP)
#error "this back end needs its own compiler: nvcc for CUDA, or hipcc for HIP"
#else
#include "backends/serial.cuh"
#endif

namespace gainsmith::layer {

// One thread at a time may use it. Queues run side by side.
class queue {
 public:
  queue() = default;
  queue(const queue&) = delete;
  queue& operator=(const queue&) = delete;

  ~queue() {
    try {
      wait();
    } catch (const std::exception&) {
      // Nobody is left to want the work's results.
    }
  }

  static constexpr const char* name = backend::name;
  std::string device() const { return own.device(); }
  bool is_gpu() const { return own.is_gpu(); }

  // Calls `work(index)` for each index below `work.size()`, in any order or all at once, after all the work before it.
  // Both are GAINSMITH_FN, and both run on a copy of `work` on the device, so the size may be one that earlier work
  // has counted there. It is at most 2^31.
  template <class Work>
  void for_each(const Work& work) {
    own.for_each(work);
  }

  // The same for a type with `static size(batch, round)`, `team_size(batch)` and `run(batch, index, round)`.
  template <class Stage, class Batch>
  void run(const Batch& batch, u32 round = 0) {
    for_each(stage_work<Stage, Batch>{batch, round});
  }

  // Makes each pointer point to an array of at least `count` elements on the device. The queue knows an array by the
  // address of its pointer. One that is too small is replaced, and loses its contents.
  template <class... T>
  void reserve(size_t count, T*&... pointers) {
    ((pointers = static_cast<T*>(array(&pointers, count * sizeof(T)))), ...);
  }

  // Reserves an array and fills it. The elements may go as soon as it returns.
  template <class T>
  void upload(T*& pointer, const std::remove_const_t<T>* elements, size_t count) {
    const size_t bytes = count * sizeof(T);
    void* to = array(&pointer, bytes);
    pointer = static_cast<T*>(to);
    if (bytes == 0) return;
    void* pinned = staging(bytes);
    own.upload(to, pinned ? memcpy(pinned, elements, bytes) : elements, bytes);
    if (!pinned) wait();
  }

  template <class T>
  void upload(T*& pointer, const std::vector<std::remove_const_t<T>>& elements) {
    upload(pointer, elements.data(), elements.size());
  }

  // The first elements of an array, once all the work so far has ended.
  template <class T>
  std::vector<T> fetch(const T* elements, size_t count) {
    if (count == 0) return wait(), std::vector<T>();
    if (T* pinned = static_cast<T*>(staging(count * sizeof(T)))) {
      own.download(pinned, elements, count * sizeof(T));
      wait();
      return {pinned, pinned + count};
    }
    std::vector<T> copy(count);
    own.download(copy.data(), elements, count * sizeof(T));
    wait();
    return copy;
  }

  void wait() { own.wait(), staged = 0; }

  // Puts the work on a stream of CUDA's or HIP's in place of its own, for as long as the result lives.
  template <class Stream, class Backend = backend>
  [[nodiscard]] auto borrow(Stream stream) {
    return typename Backend::borrowed_stream(own, stream);
  }

  // An array that the next call for the same `T` may replace.
  template <class T>
  T* scratch(size_t count) {
    static const char key = 0;
    return static_cast<T*>(array(&key, count * sizeof(T)));
  }

 private:
  struct block {
    memory start;
    size_t bytes = 0;
  };

  // Events differ in size, so a block grows to a quarter more than is asked.
  template <class Allocate>
  void* grow(block& old, size_t bytes, Allocate allocate) {
    if (old.bytes <= bytes) {
      wait();
      old = {};
      const size_t room = bytes + bytes / 4 + alignment;
      old = {(own.*allocate)(room), room};
    }
    return old.start.get();
  }

  void* array(const void* key, size_t bytes) { return grow(arrays[key], bytes, &backend::allocate); }

  // Pinned memory that no copy under way uses, or null.
  void* staging(size_t bytes) {
    if (staged + bytes > pinned.bytes) wait();
    char* start = static_cast<char*>(grow(pinned, bytes, &backend::allocate_pinned));
    if (!start) return nullptr;
    start += staged, staged += (bytes + alignment - 1) / alignment * alignment;
    return start;
  }

  static constexpr size_t alignment = 256;

  backend own;
  std::map<const void*, block> arrays;
  block pinned;
  size_t staged = 0;
};

}  // namespace gainsmith::layer
