// The kernels that gainsmith launches.

#include "arguments.cuh"

namespace gainsmith::fit::launcher {

// The dense kernels take all the registers that a thread can have, and so 256 threads fill a
// multiprocessor. They are faster as one block than as several.
using bounds = tuned_bounds<FIT_GAIN, FIT_FIELD>;
constexpr unsigned threads = chosen == kernel::tuned ? bounds::threads : 256;
constexpr unsigned blocks = chosen == kernel::tuned ? bounds::blocks : 1;

extern "C" __global__ void __launch_bounds__(order_threads) order_kernel(batch tracks, unsigned* order) {
  order_tracks<FIT_FIELD>(tracks, order);
}

// Without an `order`, the threads take the tracks as they come.
extern "C" __global__ void __launch_bounds__(threads, blocks)
    fit_kernel(batch tracks, const unsigned* order, stored_step* steps, arguments a) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  fit_one<FIT_GAIN>(tracks, a, order && thread < tracks.size ? order[thread] : thread, steps);
}

}  // namespace gainsmith::fit::launcher
