// The kernel that gainsmith launches.

#include "arguments.cuh"

namespace gainsmith::navigate::launcher {

#ifndef BLOCKS
#define BLOCKS 3
#endif
extern "C" __global__ void __launch_bounds__(128, BLOCKS)
    follow_kernel(batch tracks, detector geometry, fit::launcher::arguments a) {
  follow(tracks, geometry, a, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);
}

}  // namespace gainsmith::navigate::launcher
