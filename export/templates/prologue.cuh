#ifndef __CUDACC_RTC__
#include <cmath>
#endif

#ifdef __CUDACC__
#define GAINSMITH_FUNCTION __host__ __device__ __forceinline__
#else
#define GAINSMITH_FUNCTION inline
#endif
#ifdef __CUDA_ARCH__
#define GAINSMITH_UNROLL _Pragma("unroll")
#else
#define GAINSMITH_UNROLL
#endif
