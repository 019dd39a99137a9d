// The throughput of a classifier's decision with inputs in registers, beside that of its float network. It
// follows the harness's bench.cuh, and `float_network`, which the launcher writes with constant weights.

namespace gainsmith_harness {

// Between rounds every input takes in the margin, times a zero that the compiler cannot see.
template <float (*Margin)(const classify_in&)>
__device__ __forceinline__ float repeat_classify(const void* cases, unsigned count, int rounds, float zero) {
  float in[model::input_count], passed = 0;
#pragma unroll
  for (int k = 0; k < model::input_count; ++k) in[k] = static_cast<const classify_in*>(cases)[thread() % count][k];
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    const float margin = Margin(in);
    passed += margin >= 0;
#pragma unroll
    for (float& input : in) input = fmaf(margin, zero, input);
  }
  return passed;
}

template <class Engine>
__device__ __forceinline__ float in_int8(const classify_in& in) {
  return static_cast<float>(model::detail::classify_on<Engine>(in).margin);
}

// With the same features and bins. It is spared the check for NaN.
__device__ __forceinline__ float in_float(const classify_in& in) {
  float feature[float_features];
  model::detail::describe(in, feature);
  return float_network(feature) - __int_as_float(model::detail::cut_for(in));
}

BENCH_KERNEL(classify) { sink[thread()] = repeat_classify<in_int8<per_thread>>(cases, count, rounds, zero); }
BENCH_KERNEL(warp_classify) { sink[thread()] = repeat_classify<in_int8<per_warp>>(cases, count, rounds, zero); }
BENCH_KERNEL(fp32) { sink[thread()] = repeat_classify<in_float>(cases, count, rounds, zero); }

}  // namespace gainsmith_harness
