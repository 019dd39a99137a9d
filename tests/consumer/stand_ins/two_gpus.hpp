// A stand-in for CUDA's runtime with two GPUs. As in CUDA, the current GPU belongs to the host thread, and is 0 in a
// new one. Every call fails unless it is made on GPU 1.
#pragma once

#include <cstdlib>
#include <cstring>

#define __global__
#define __launch_bounds__(threads)

using cudaError_t = int;
using cudaStream_t = int;
enum { cudaSuccess, cudaMemcpyDefault };
struct cudaDeviceProp {
  char name[8] = "GPU";
  int multiProcessorCount = 1;
};
constexpr struct {
  unsigned x;
} blockIdx{0}, threadIdx{0}, blockDim{1}, gridDim{1};

inline thread_local int current_gpu = 0, launch_error = 0;
inline int calls_on_the_wrong_gpu = 0;

inline int on_gpu_1() { return current_gpu == 1 ? cudaSuccess : ++calls_on_the_wrong_gpu; }
inline const char* cudaGetErrorString(int) { return "a call on the wrong GPU"; }
inline int cudaGetDevice(int* gpu) { return *gpu = current_gpu, cudaSuccess; }
inline int cudaSetDevice(int gpu) { return current_gpu = gpu, cudaSuccess; }
inline int cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
inline int cudaGetLastError() { return launch_error; }
inline int cudaStreamCreate(cudaStream_t* stream) { return *stream = 0, on_gpu_1(); }
inline int cudaStreamDestroy(cudaStream_t) { return on_gpu_1(); }
inline int cudaStreamSynchronize(cudaStream_t) { return on_gpu_1(); }
inline int cudaMalloc(void** start, size_t bytes) { return *start = std::malloc(bytes), on_gpu_1(); }
inline int cudaFree(void* start) { return std::free(start), on_gpu_1(); }
inline int cudaMallocHost(void** start, size_t bytes) { return cudaMalloc(start, bytes); }
inline int cudaFreeHost(void* start) { return cudaFree(start); }
inline int cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) {
  return std::memcpy(to, from, bytes), on_gpu_1();
}

// The test writes `launch(a, b, c, d), kernel(work)` in the place of `kernel<<<a, b, c, d>>>(work)`.
inline void launch(unsigned, unsigned, int, cudaStream_t) { launch_error = on_gpu_1(); }
