[[nodiscard]] GAINSMITH_FUNCTION status infer(const float (&in)[input_count], float (&out)[output_count]) {
  return detail::infer_on<detail::per_thread>(in, out);
}

#ifdef __CUDACC__
// {{ "Nearly the" if has_fp16 is defined and has_fp16 else "The" }} same bits as infer(), from tensor cores. All 32 threads of a warp must call it together, each
// with inputs of its own.
template <class Engine = detail::per_warp>
[[nodiscard]] __device__ __forceinline__ status warp_infer(const float (&in)[input_count], float (&out)[output_count]) {
  return detail::infer_on<Engine>(in, out);
}
#endif

{% include "queue.cuh" %}
