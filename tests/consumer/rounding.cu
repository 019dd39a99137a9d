// The header's root and reciprocal against CUDA's correctly rounded ones, on every float of their range.

#include <cstdio>

#include "kalman_gain.cuh"

__device__ unsigned failures;

__global__ void compare() {
  const unsigned first = __float_as_uint(1e-30f) + blockIdx.x * blockDim.x + threadIdx.x;
  for (unsigned bits = first; bits <= __float_as_uint(1e37f); bits += gridDim.x * blockDim.x) {
    const float x = __uint_as_float(bits);
    if (kalman_gain::detail::root(x) != __fsqrt_rn(x) || kalman_gain::detail::reciprocal(x) != __frcp_rn(x)) {
      atomicAdd(&failures, 1);
    }
  }
}

int main() {
  unsigned count;
  compare<<<4096, 256>>>();
  if (cudaGetLastError() != cudaSuccess || cudaMemcpyFromSymbol(&count, failures, sizeof count) != cudaSuccess) return 2;
  std::printf("%u failures\n", count);
  return count != 0;
}
