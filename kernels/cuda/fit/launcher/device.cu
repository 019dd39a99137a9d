// The kernels that gainsmith launches. FIT_BOUNDS is the block's size, and for the tuned kernel
// also the blocks that must fit on a multiprocessor.

#include "arguments.cuh"
#ifndef FIT_BOUNDS
#define FIT_BOUNDS 128
#endif

namespace gainsmith::fit::launcher {

extern "C" __global__ void __launch_bounds__(order_threads) order_kernel(batch tracks, unsigned* order) {
  order_tracks(tracks, order);
}

// Without an `order`, the threads take the tracks as they come.
extern "C" __global__ void __launch_bounds__(FIT_BOUNDS) fit_kernel(batch tracks, const unsigned* order, arguments a) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  fit_one<FIT_GAIN>(tracks, a, order && thread < tracks.size ? order[thread] : thread);
}

}  // namespace gainsmith::fit::launcher
