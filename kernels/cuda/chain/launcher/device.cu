// The kernels that gainsmith launches. It names those that it needs with GAINSMITH_KERNEL.

#include "../../fit/launcher/arguments.cuh"
#include "../../selector.cuh"

using namespace gainsmith;

// Six blocks on a multiprocessor leave the CKF 168 registers. It is as fast with those, and leaves room for other streams.
#define GAINSMITH_KERNEL(stage)                                                                                     \
  extern "C" __global__ void __launch_bounds__(64, 6)                                                               \
      stage##_kernel(const stages::Batch batch, unsigned round, const fit::launcher::arguments fitting) {           \
    layer::stage_work<stages::stage, selector::job<fit::FIT_FIELD>> work = {{batch, {{}, fitting.mass}}, round};    \
    fit::launcher::read(fitting, work.batch.physics.field);                                                         \
    layer::run_strided(work, blockIdx.x * blockDim.x + threadIdx.x, gridDim.x * blockDim.x);                        \
  }
