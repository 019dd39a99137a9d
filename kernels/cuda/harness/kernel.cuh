// What the kernels of a benchmark share. All have the same parameters.

#define BENCH_KERNEL(name)                                                                                  \
  extern "C" __global__ void bench_##name(const void* __restrict__ cases, unsigned count, float* __restrict__ sink, \
                                          int rounds, float zero)

namespace gainsmith_harness {

__device__ __forceinline__ unsigned thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

}  // namespace gainsmith_harness
