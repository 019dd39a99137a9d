#ifndef __CUDACC_RTC__
#include <cmath>
#endif
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define GAINSMITH_FUNCTION __host__ __device__ __forceinline__
#else
#define GAINSMITH_FUNCTION inline
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__AMDGCN__) || defined(__SYCL_DEVICE_ONLY__)
#define GAINSMITH_UNROLL _Pragma("unroll")
#else
#define GAINSMITH_UNROLL
#endif
