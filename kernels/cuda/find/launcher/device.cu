// The kernels that gainsmith launches: one for each stage, whose threads stride over its indices.

#include "../find.cuh"

namespace gainsmith::find {

#define GAINSMITH_KERNEL(name, ...)                                                                     \
  extern "C" __global__ void __launch_bounds__(128) name##_kernel(const event e, u32 round) {           \
    const u32 size = __VA_ARGS__::size(e), stride = gridDim.x * blockDim.x;                             \
    for (u32 index = blockIdx.x * blockDim.x + threadIdx.x; index < size; index += stride) {            \
      __VA_ARGS__::run(e, index, round);                                                                \
    }                                                                                                   \
  }

GAINSMITH_KERNEL(clear_bins, clear_bins)
GAINSMITH_KERNEL(count_bins, count_bins)
GAINSMITH_KERNEL(place_rows, place_rows)
GAINSMITH_KERNEL(fill_bins, fill_bins)
GAINSMITH_KERNEL(make_doublets, make_doublets)
GAINSMITH_KERNEL(connect, connect<chi2_selector>)
GAINSMITH_KERNEL(propose, propose)
GAINSMITH_KERNEL(settle, settle)

}  // namespace gainsmith::find
