// The kernels that gainsmith launches: one for each stage, whose threads stride over its indices. The last fit has
// its own, in `fit/launcher`.

#include "../stages.cuh"

namespace gainsmith::straws {

#define GAINSMITH_KERNEL(stage)                                                                                     \
  extern "C" __global__ void __launch_bounds__(128) stage##_kernel(const batch b) {                                 \
    const u32 size = stage::size(b), threads = gridDim.x * blockDim.x;                                              \
    for (u32 index = blockIdx.x * blockDim.x + threadIdx.x; index < size; index += threads) stage::run(b, index, 0); \
  }

GAINSMITH_KERNEL(locate)
GAINSMITH_KERNEL(enlist)
GAINSMITH_KERNEL(draw_lines)
GAINSMITH_KERNEL(judge_lines)
GAINSMITH_KERNEL(add_skewed)
GAINSMITH_KERNEL(follow_segments)
GAINSMITH_KERNEL(collect_tracks)
GAINSMITH_KERNEL(prepare_fit)
GAINSMITH_KERNEL(collect_fit)

}  // namespace gainsmith::straws
