[[nodiscard]] GAINSMITH_FUNCTION decision classify(const float (&in)[input_count]) {
  return detail::classify_on<detail::per_thread>(in);
}

#ifdef __CUDACC__
// {{ "Nearly the" if has_fp16 is defined and has_fp16 else "The" }} same bits as classify(), from tensor cores. All 32 threads of a warp must call it together, each
// with inputs of its own.
template <class Engine = detail::per_warp>
[[nodiscard]] __device__ __forceinline__ decision warp_classify(const float (&in)[input_count]) {
  return detail::classify_on<Engine>(in);
}
#endif

// The same as a type, for a template's argument.
struct model {
  static GAINSMITH_FUNCTION decision of(const float (&in)[input_count]) { return classify(in); }
};

{% include "queue.cuh" %}
