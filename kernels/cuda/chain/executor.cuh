// Where a chain runs: on the current CUDA device under nvcc, and otherwise on the host, one index after another.
#pragma once

#include <cstdlib>
#include <map>
#include <stdexcept>
#include <string>

#include "../fit/fit.cuh"
#include "../follow/follow.cuh"

namespace gainsmith::chain {

using find::u32, find::u64;

#ifdef __CUDACC__
template <class Stage>
__global__ void __launch_bounds__(128) stage_kernel(const follow::event e, u32 round) {
  const u32 size = Stage::size(e), stride = gridDim.x * blockDim.x;
  for (u32 index = blockIdx.x * blockDim.x + threadIdx.x; index < size; index += stride) Stage::run(e, index, round);
}

template <class Gain, class Field>
__global__ void __launch_bounds__(fit::tuned_bounds<Gain, Field>::threads)
    fit_kernel(const fit::batch tracks, const fit::settings<Field> physics) {
  fit::fit_tuned<Gain>(tracks, physics, blockIdx.x * blockDim.x + threadIdx.x);
}

// All its work goes to the stream of the thread that calls it.
struct executor {
  static void check(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
  }

  static void* allocate(size_t bytes) {
    void* memory;
    return check(cudaMalloc(&memory, bytes)), memory;
  }

  static void release(void* memory) { cudaFree(memory); }

  // Either way. It waits for all the work so far.
  static void copy(void* to, const void* from, size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, cudaStreamPerThread));
    check(cudaStreamSynchronize(cudaStreamPerThread));
  }

  template <class Stage>
  static void run(Stage, const follow::event& e, u32 round) {
    stage_kernel<Stage><<<1024, 128, 0, cudaStreamPerThread>>>(e, round);
    check(cudaGetLastError());
  }

  template <class Gain, class Field>
  static void fit_all(const fit::batch& tracks, const fit::settings<Field>& physics) {
    fit_kernel<Gain><<<tracks.size / 32 + 1, 32, 0, cudaStreamPerThread>>>(tracks, physics);
    check(cudaGetLastError());
  }
};
#else
struct executor {
  static void* allocate(size_t bytes) { return ::operator new(bytes); }

  static void release(void* memory) { ::operator delete(memory); }

  static void copy(void* to, const void* from, size_t bytes) {
    if (bytes > 0) memcpy(to, from, bytes);
  }

  // Backward, so that a result which depends on the order shows beside Rust's.
  template <class Stage>
  static void run(Stage, const follow::event& e, u32 round) {
    for (u32 index = Stage::size(e); index-- > 0;) Stage::run(e, index, round);
  }

  template <class Gain, class Field>
  static void fit_all(const fit::batch& tracks, const fit::settings<Field>& physics) {
    for (u32 index = 0; index < tracks.size; ++index) fit::fit_tuned<Gain>(tracks, physics, index);
  }
};
#endif

// Owns arrays where the executor runs. It knows each by the pointer that is to point to it.
class arrays {
 public:
  arrays() = default;
  arrays(const arrays&) = delete;
  arrays& operator=(const arrays&) = delete;

  ~arrays() {
    for (auto& [pointer, own] : blocks) executor::release(own.memory);
  }

  // An array that is too small is replaced, and loses its contents.
  template <class T>
  void* reserve(T*& pointer, size_t count) {
    block& own = blocks[&pointer];
    if (own.bytes <= count * sizeof(T)) {
      const size_t bytes = (count + count / 4 + 1) * sizeof(T);
      executor::release(own.memory);
      own = {};
      own = {executor::allocate(bytes), bytes};
    }
    return pointer = static_cast<T*>(own.memory), own.memory;
  }

  template <class T>
  void upload(T*& pointer, const void* elements, size_t count) {
    executor::copy(reserve(pointer, count), elements, count * sizeof(T));
  }

 private:
  struct block {
    void* memory = nullptr;
    size_t bytes = 0;
  };

  std::map<const void*, block> blocks;
};

}  // namespace gainsmith::chain
