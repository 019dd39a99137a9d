// What the examples that time kernels share.
#pragma once

#include <algorithm>
#include <cstdio>
#include <cstdlib>

inline void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "error: %s\n", cudaGetErrorString(error));
  std::exit(2);
}

// The median of 11 launches, after three to warm up.
template <class Launch>
double seconds(Launch launch) {
  cudaEvent_t start, stop;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  float milliseconds[14];
  for (float& elapsed : milliseconds) {
    check(cudaEventRecord(start));
    launch();
    check(cudaGetLastError());
    check(cudaEventRecord(stop));
    check(cudaEventSynchronize(stop));
    check(cudaEventElapsedTime(&elapsed, start, stop));
  }
  std::sort(milliseconds + 3, milliseconds + 14);
  return milliseconds[8] / 1e3;
}
