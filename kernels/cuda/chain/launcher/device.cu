// The kernels that gainsmith launches: one for each stage, whose threads stride over its indices. The last fit has
// its own, in `fit/launcher`.

#include "../../follow/follow.cuh"
#include "../../selector.cuh"

namespace gainsmith::chain {

using find::u32;

// Only every `spacing`th thread works. Where few threads go different ways, more warps of fewer finish sooner.
#define GAINSMITH_KERNEL(name, ...)                                                                             \
  extern "C" __global__ void __launch_bounds__(128) name##_kernel(const follow::event e, u32 round, u32 spacing) { \
    const u32 size = __VA_ARGS__::size(e), thread = blockIdx.x * blockDim.x + threadIdx.x;                      \
    if (thread % spacing != 0) return;                                                                          \
    for (u32 index = thread / spacing; index < size; index += gridDim.x * blockDim.x / spacing) {               \
      __VA_ARGS__::run(e, index, round);                                                                        \
    }                                                                                                           \
  }

GAINSMITH_KERNEL(clear_bins, find::clear_bins)
GAINSMITH_KERNEL(count_bins, find::count_bins)
GAINSMITH_KERNEL(place_rows, find::place_rows)
GAINSMITH_KERNEL(fill_bins, find::fill_bins)
GAINSMITH_KERNEL(make_doublets, find::make_doublets)
GAINSMITH_KERNEL(connect, find::connect<selector::triplets>)
#if CHAIN_CHOOSES
GAINSMITH_KERNEL(choose, find::choose<selector::triplets>)
#endif
GAINSMITH_KERNEL(propose, find::propose)
GAINSMITH_KERNEL(settle, find::settle<selector::ntuplets>)
GAINSMITH_KERNEL(clear_modules, follow::clear_modules)
GAINSMITH_KERNEL(count_hits, follow::count_hits)
GAINSMITH_KERNEL(place_modules, follow::place_modules)
GAINSMITH_KERNEL(fill_modules, follow::fill_modules)
GAINSMITH_KERNEL(search, follow::search)
GAINSMITH_KERNEL(bid, follow::bid)
GAINSMITH_KERNEL(judge, follow::judge)
GAINSMITH_KERNEL(prepare, follow::prepare)
GAINSMITH_KERNEL(collect, follow::collect)

}  // namespace gainsmith::chain
