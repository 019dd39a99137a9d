// The part of the harness for the header of a table's model. It follows verify.cuh.

namespace gainsmith_harness {

// infer() on a row. The status follows the outputs, as one more float.
using infer_in = float[model::input_count];

struct infer_out {
  float outputs[model::output_count];
  float status;
};

static_assert(sizeof(infer_out) == sizeof(float) * (model::output_count + 1));

HARNESS_FUNCTION inline void infer(const infer_in& in, infer_out& out) {
  out.status = static_cast<float>(static_cast<int>(model::infer(in, out.outputs)));
}
HARNESS_KERNEL(infer)

#ifdef __CUDACC__
__device__ inline void warp_infer(const infer_in& in, infer_out& out) {
  out.status = static_cast<float>(static_cast<int>(model::warp_infer(in, out.outputs)));
}
HARNESS_WARP_KERNEL(infer, warp_infer)
#endif

}  // namespace gainsmith_harness
