// The part of the harness for the header of a table's model. It follows verify.cuh.

namespace gainsmith_harness {

// infer() on a row. The status follows the outputs, as one more float.
using infer_in = float[model::input_count];

struct infer_out {
  float outputs[model::output_count];
  float status;
#ifdef HARNESS_MIXTURE
  model::component mixtures[model::target_count][model::component_count];
  float mixture_status;
#endif
};

#ifdef HARNESS_MIXTURE
static_assert(sizeof(infer_out) == sizeof(float) * (model::output_count + 3 * model::target_count * model::component_count + 2));
#else
static_assert(sizeof(infer_out) == sizeof(float) * (model::output_count + 1));
#endif

HARNESS_FUNCTION inline void infer(const infer_in& in, infer_out& out) {
  out.status = static_cast<float>(static_cast<int>(model::infer(in, out.outputs)));
#ifdef HARNESS_MIXTURE
  out.mixture_status = static_cast<float>(static_cast<int>(model::mixture(in, out.mixtures)));
#endif
}
HARNESS_KERNEL(infer)

#ifdef __CUDACC__
__device__ inline void warp_infer(const infer_in& in, infer_out& out) {
  out.status = static_cast<float>(static_cast<int>(model::warp_infer(in, out.outputs)));
#ifdef HARNESS_MIXTURE
  out.mixture_status = static_cast<float>(static_cast<int>(model::warp_mixture(in, out.mixtures)));
#endif
}
HARNESS_WARP_KERNEL(infer, warp_infer)
#endif

}  // namespace gainsmith_harness
