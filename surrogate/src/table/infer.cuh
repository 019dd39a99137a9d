[[nodiscard]] GAINSMITH_FUNCTION status infer(const float (&in)[input_count], float (&out)[output_count]) {
  return detail::infer_on<detail::per_thread>(in, out);
}

{% if mixture is defined %}
// The distribution of each target. One that has fewer components than another repeats its first, with a weight of 0.
[[nodiscard]] GAINSMITH_FUNCTION status mixture(const float (&in)[input_count], component (&out)[target_count][component_count]) {
  return detail::mixture_on<detail::per_thread>(in, out);
}

{% endif %}
#ifdef __CUDACC__
// {{ "Nearly the" if has_fp16 is defined and has_fp16 else "The" }} same bits as infer(), from tensor cores. All 32 threads of a warp must call it together, each
// with inputs of its own.
template <class Engine = detail::per_warp>
[[nodiscard]] __device__ __forceinline__ status warp_infer(const float (&in)[input_count], float (&out)[output_count]) {
  return detail::infer_on<Engine>(in, out);
}
{% if mixture is defined %}

// The same bits as mixture(), for a whole warp as in warp_infer().
template <class Engine = detail::per_warp>
[[nodiscard]] __device__ __forceinline__ status warp_mixture(const float (&in)[input_count], component (&out)[target_count][component_count]) {
  return detail::mixture_on<Engine>(in, out);
}
{% endif %}
#endif

{% include "queue.cuh" %}
