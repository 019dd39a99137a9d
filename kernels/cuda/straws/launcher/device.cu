// The kernels that gainsmith launches. It names those that it needs with GAINSMITH_KERNEL.

#include "../stages.cuh"

using namespace gainsmith;

#define GAINSMITH_KERNEL(stage)                                                                                     \
  extern "C" __global__ void __launch_bounds__(128) stage##_kernel(const stages::StrawBatch batch, unsigned round) { \
    const layer::stage_work<stages::stage, stages::StrawBatch> work = {batch, round};                               \
    layer::run_strided(work, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);                        \
  }
