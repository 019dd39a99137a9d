// CUDA or HIP, which differ in their names alone: a stream of the device that is current when the queue is made.
#pragma once

#include "common.cuh"

#ifdef __HIP__
#define GAINSMITH_API(name) hip##name
#else
#define GAINSMITH_API(name) cuda##name
#endif

namespace gainsmith::layer {

template <class Work>
__global__ void __launch_bounds__(block_threads) kernel(const Work work) {
  run_strided(work, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

class backend {
 public:
#ifdef __HIP__
  static constexpr const char *name = "hip", *vendors_name = "HIP";
  using properties = hipDeviceProp_t;
  static hipError_t pin(void** own, size_t bytes) { return hipHostMalloc(own, bytes, hipHostMallocDefault); }
  static void unpin(void* own) { (void)hipHostFree(own); }
#else
  static constexpr const char *name = "cuda", *vendors_name = "CUDA";
  using properties = cudaDeviceProp;
  static cudaError_t pin(void** own, size_t bytes) { return cudaMallocHost(own, bytes); }
  static void unpin(void* own) { cudaFreeHost(own); }
#endif

  static void check(GAINSMITH_API(Error_t) error) {
    if (error == GAINSMITH_API(Success)) return;
    throw std::runtime_error(std::string(vendors_name) + ": " + GAINSMITH_API(GetErrorString)(error));
  }

  backend() {
    check(GAINSMITH_API(GetDevice)(&number));
    check(GAINSMITH_API(GetDeviceProperties)(&card, number));
    check(GAINSMITH_API(StreamCreate)(&stream));
  }

  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  ~backend() {
    const device_scope scope(number);
    (void)GAINSMITH_API(StreamDestroy)(stream);
  }

  std::string device() const { return card.name; }
  bool is_gpu() const { return true; }

  memory allocate(size_t bytes) {
    void* own;
    on_device([&] { return GAINSMITH_API(Malloc)(&own, bytes); });
    return {own, [number = number](void* old) {
              const device_scope scope(number);
              (void)GAINSMITH_API(Free)(old);
            }};
  }

  memory allocate_pinned(size_t bytes) {
    void* own;
    on_device([&] { return pin(&own, bytes); });
    return {own, [number = number](void* old) {
              const device_scope scope(number);
              unpin(old);
            }};
  }

  void upload(void* to, const void* from, size_t bytes) {
    on_device([&] { return GAINSMITH_API(MemcpyAsync)(to, from, bytes, GAINSMITH_API(MemcpyDefault), stream); });
  }

  void download(void* to, const void* from, size_t bytes) { upload(to, from, bytes); }

  template <class Work>
  void for_each(const Work& work) {
    const device_scope scope(number);
    check(scope.status);
    kernel<<<blocks_per_multiprocessor * card.multiProcessorCount, block_threads, 0, stream>>>(work);
    check(GAINSMITH_API(GetLastError)());
  }

  void wait() {
    on_device([&] { return GAINSMITH_API(StreamSynchronize)(stream); });
  }

  struct borrowed_stream {
    GAINSMITH_API(Stream_t) &place, own;

    borrowed_stream(backend& of, GAINSMITH_API(Stream_t) other) : place(of.stream), own(of.stream) { place = other; }
    borrowed_stream(const borrowed_stream&) = delete;
    ~borrowed_stream() { place = own; }
  };

 private:
  // Each host thread has a current device of its own. This one is current until the scope ends, and then the caller's.
  struct device_scope {
    int wanted, before;
    GAINSMITH_API(Error_t) status;

    explicit device_scope(int device) : wanted(device), before(device), status(GAINSMITH_API(GetDevice)(&before)) {
      if (before != wanted) status = GAINSMITH_API(SetDevice)(wanted);
    }

    ~device_scope() {
      if (before != wanted) (void)GAINSMITH_API(SetDevice)(before);
    }
  };

  template <class Call>
  void on_device(Call call) const {
    const device_scope scope(number);
    check(scope.status);
    check(call());
  }

  int number;
  properties card;
  GAINSMITH_API(Stream_t) stream;
};

}  // namespace gainsmith::layer

#undef GAINSMITH_API
