// A stand-in for CUDA's runtime with two cards. As in CUDA, the current card belongs to the host thread, and is 0 in a
// new one. Every call fails unless it is made on card 1.
#pragma once

#include <cstdlib>
#include <cstring>

#define __global__
#define __launch_bounds__(threads)

using cudaError_t = int;
using cudaStream_t = int;
enum { cudaSuccess, cudaMemcpyDefault };
struct cudaDeviceProp {
  char name[8] = "card";
  int multiProcessorCount = 1;
};
constexpr struct {
  unsigned x;
} blockIdx{0}, threadIdx{0}, blockDim{1}, gridDim{1};

inline thread_local int current_card = 0, launch_error = 0;
inline int calls_on_the_wrong_card = 0;

inline int on_card_1() { return current_card == 1 ? cudaSuccess : ++calls_on_the_wrong_card; }
inline const char* cudaGetErrorString(int) { return "a call on the wrong card"; }
inline int cudaGetDevice(int* card) { return *card = current_card, cudaSuccess; }
inline int cudaSetDevice(int card) { return current_card = card, cudaSuccess; }
inline int cudaGetDeviceProperties(cudaDeviceProp*, int) { return cudaSuccess; }
inline int cudaGetLastError() { return launch_error; }
inline int cudaStreamCreate(cudaStream_t* stream) { return *stream = 0, on_card_1(); }
inline int cudaStreamDestroy(cudaStream_t) { return on_card_1(); }
inline int cudaStreamSynchronize(cudaStream_t) { return on_card_1(); }
inline int cudaMalloc(void** start, size_t bytes) { return *start = std::malloc(bytes), on_card_1(); }
inline int cudaFree(void* start) { return std::free(start), on_card_1(); }
inline int cudaMallocHost(void** start, size_t bytes) { return cudaMalloc(start, bytes); }
inline int cudaFreeHost(void* start) { return cudaFree(start); }
inline int cudaMemcpyAsync(void* to, const void* from, size_t bytes, int, cudaStream_t) {
  return std::memcpy(to, from, bytes), on_card_1();
}

// The test writes `launch(a, b, c, d), kernel(work)` in the place of `kernel<<<a, b, c, d>>>(work)`.
inline void launch(unsigned, unsigned, int, cudaStream_t) { launch_error = on_card_1(); }
