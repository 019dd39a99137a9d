// All that a stage asks of a device: a way to mark its functions, and atomic operations. These go by the device that
// the compiler is writing code for, and so are the same under every layer that reaches it.
#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>
#include <string.h>
#endif
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif
#if defined(GAINSMITH_LAYER_SYCL) || defined(SYCL_LANGUAGE_VERSION)
#include <sycl/sycl.hpp>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define GAINSMITH_FN __host__ __device__ inline
#else
#define GAINSMITH_FN inline
#endif

// The back ends that may run a stage on several threads of a CPU, or on a device without CUDA's or HIP's language.
#if defined(GAINSMITH_LAYER_ALPAKA) || defined(GAINSMITH_LAYER_KOKKOS) || defined(GAINSMITH_LAYER_OPENMP) || \
    defined(GAINSMITH_LAYER_OPENMP_TARGET) || defined(GAINSMITH_LAYER_STDPAR) || defined(GAINSMITH_LAYER_SYCL) || \
    defined(SYCL_LANGUAGE_VERSION)
#define GAINSMITH_LAYER_HAS_THREADS
#endif

namespace gainsmith::layer {

using u32 = unsigned;
using u64 = unsigned long long;

// `T` is u32 or u64. Neither operation orders any other access: only the end of a stage does.
// `atomic_add` returns what was there before.
#if (defined(__CUDACC__) && defined(__CUDA_ARCH__)) || defined(__HIP_DEVICE_COMPILE__)
template <class T>
GAINSMITH_FN T atomic_add(T& sum, T more) {
  return atomicAdd(&sum, more);
}

template <class T>
GAINSMITH_FN void atomic_max(T& most, T value) {
  atomicMax(&most, value);
}
#elif defined(GAINSMITH_LAYER_SYCL) || defined(__SYCL_DEVICE_ONLY__)
// A SYCL compiler with a single pass never defines the second macro. Kokkos or Alpaka on SYCL has only that one.
template <class T>
using atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                sycl::access::address_space::global_space>;

template <class T>
GAINSMITH_FN T atomic_add(T& sum, T more) {
  return atomic<T>(sum).fetch_add(more);
}

template <class T>
GAINSMITH_FN void atomic_max(T& most, T value) {
  if (const atomic<T> shared(most); shared.load() < value) shared.fetch_max(value);
}
#elif defined(GAINSMITH_LAYER_HAS_THREADS)
template <class T>
GAINSMITH_FN T atomic_add(T& sum, T more) {
  return __atomic_fetch_add(&sum, more, __ATOMIC_RELAXED);
}

template <class T>
GAINSMITH_FN void atomic_max(T& most, T value) {
  T seen = __atomic_load_n(&most, __ATOMIC_RELAXED);
  while (seen < value && !__atomic_compare_exchange_n(&most, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) continue;
}
#else
template <class T>
GAINSMITH_FN T atomic_add(T& sum, T more) {
  return (sum += more) - more;
}

template <class T>
GAINSMITH_FN void atomic_max(T& most, T value) {
  most = value > most ? value : most;
}
#endif

}  // namespace gainsmith::layer
