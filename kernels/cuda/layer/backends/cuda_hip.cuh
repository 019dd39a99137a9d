// CUDA or HIP, which differ in their names alone: a stream of the current device.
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
    int number;
    check(GAINSMITH_API(GetDevice)(&number));
    check(GAINSMITH_API(GetDeviceProperties)(&card, number));
    check(GAINSMITH_API(StreamCreate)(&stream));
  }

  backend(const backend&) = delete;
  backend& operator=(const backend&) = delete;
  ~backend() { (void)GAINSMITH_API(StreamDestroy)(stream); }

  std::string device() const { return card.name; }
  bool is_gpu() const { return true; }

  memory allocate(size_t bytes) {
    void* own;
    check(GAINSMITH_API(Malloc)(&own, bytes));
    return {own, [](void* old) { (void)GAINSMITH_API(Free)(old); }};
  }

  memory allocate_pinned(size_t bytes) {
    void* own;
    check(pin(&own, bytes));
    return {own, unpin};
  }

  void upload(void* to, const void* from, size_t bytes) {
    check(GAINSMITH_API(MemcpyAsync)(to, from, bytes, GAINSMITH_API(MemcpyDefault), stream));
  }

  void download(void* to, const void* from, size_t bytes) { upload(to, from, bytes); }

  template <class Work>
  void for_each(const Work& work) {
    kernel<<<blocks_per_multiprocessor * card.multiProcessorCount, block_threads, 0, stream>>>(work);
    check(GAINSMITH_API(GetLastError)());
  }

  void wait() { check(GAINSMITH_API(StreamSynchronize)(stream)); }

 private:
  properties card;
  GAINSMITH_API(Stream_t) stream;
};

}  // namespace gainsmith::layer

#undef GAINSMITH_API
