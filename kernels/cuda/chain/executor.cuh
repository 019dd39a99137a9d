// The layer under its earlier names: one back end for each thread, and arrays on it. New code takes a `layer::queue`.
#pragma once

#include <mutex>

#include "../fit/work.cuh"
#include "../follow/follow.cuh"
#include "../layer/layer.cuh"

namespace gainsmith::chain {

using find::u32, find::u64;

class executor {
 public:
  static void* allocate(size_t bytes) {
    const layer::memory own = backend().allocate(bytes + 1);
    const std::lock_guard<std::mutex> lock(mutex);
    return (allocated[own.get()] = own).get();
  }

  static void release(void* memory) {
    const std::lock_guard<std::mutex> lock(mutex);
    allocated.erase(memory);
  }

  // Either way, under CUDA, HIP or on the host. It waits for all the work so far.
  static void copy(void* to, const void* from, size_t bytes) {
    if (bytes > 0) backend().upload(to, from, bytes);
    backend().wait();
  }

  template <class Stage>
  static void run(Stage, const follow::event& e, u32 round) {
    backend().for_each(layer::stage_work<Stage, follow::event>{e, round, 0});
  }

  template <class Gain, class Field>
  static void fit_all(const fit::batch& tracks, const fit::settings<Field>& physics) {
    backend().for_each(fit::work<Gain, Field>{tracks, physics});
  }

  template <class Error, class Backend = layer::backend>
  static void check(Error error) {
    Backend::check(error);
  }

 private:
  static layer::backend& backend() {
    thread_local layer::backend own;
    return own;
  }

  static inline std::mutex mutex;
  static inline std::map<void*, layer::memory> allocated;
};

// It knows each array by the pointer that is to point to it.
class arrays {
 public:
  template <class T>
  void* reserve(T*& pointer, size_t count) {
    return owner.reserve(count, pointer), const_cast<std::remove_const_t<T>*>(pointer);
  }

  template <class T>
  void upload(T*& pointer, const void* elements, size_t count) {
    executor::copy(reserve(pointer, count), elements, count * sizeof(T));
  }

 private:
  layer::queue owner;
};

}  // namespace gainsmith::chain
