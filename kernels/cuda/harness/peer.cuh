// The usual way to run a quantised network, as an engine for the header's own encoding: weights in
// global memory, and a float scale for each neuron. It uses dp4a and 16-byte loads throughout.

namespace gainsmith_harness {

template <class Layer, bool Hidden>
struct stored_layer {
  static constexpr int groups = (Layer::neurons + 3) / 4;
  four<unsigned> weights[groups][Layer::words] = {};  // One word of each of four neurons.
  four<int> biases[groups] = {};
  four<float> scales[groups] = {};

  __host__ __device__ constexpr stored_layer() {
    for (int neuron = 0; neuron < Layer::neurons; ++neuron) {
      for (int word = 0; word < Layer::words; ++word) {
        weights[neuron / 4][word].at[neuron % 4] = model::detail::four_weights<Layer>(neuron, word);
      }
      biases[neuron / 4].at[neuron % 4] = Layer::biases[neuron];
      if constexpr (Hidden) scales[neuron / 4].at[neuron % 4] = 1.0f / static_cast<float>(1u << Layer::shifts[neuron]);
    }
  }
};

// Volatile, or the compiler would lift every load out of the benchmark's loop and spill it.
__device__ __forceinline__ four<int> load(const void* address) {
  four<int> v;
  asm volatile("ld.global.nc.v4.s32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.at[0]), "=r"(v.at[1]), "=r"(v.at[2]), "=r"(v.at[3])
               : "l"(__cvta_generic_to_global(address)));
  return v;
}

template <class Layer, class... Later>
__device__ __forceinline__ void run_stored(const unsigned (&codes)[Layer::words], int (&result)[outputs]) {
  constexpr bool hidden = sizeof...(Later) > 0;
  static stored_layer<Layer, hidden> layer;
  [[maybe_unused]] unsigned next[layer.groups];
#pragma unroll
  for (int group = 0; group < layer.groups; ++group) {
    four<int> sums = load(&layer.biases[group]);
#pragma unroll
    for (int word = 0; word < Layer::words; ++word) {
      const four<int> weights = load(&layer.weights[group][word]);
#pragma unroll
      for (int k = 0; k < 4; ++k) asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sums.at[k]) : "r"(codes[word]), "r"(weights.at[k]));
    }
    if constexpr (hidden) {
      const four<int> scales = load(&layer.scales[group]);
#pragma unroll
      for (int k = 0; k < 4; ++k) sums.at[k] = __float2int_rz(static_cast<float>(sums.at[k]) * __int_as_float(scales.at[k]));
      next[group] = model::detail::pack(sums.at);
    } else {
#pragma unroll
      for (int k = 0; k < 4 && 4 * group + k < outputs; ++k) result[4 * group + k] = sums.at[k];
    }
  }
  if constexpr (hidden) run_stored<Later...>(next, result);
}

struct weights_in_memory : per_thread {
  static __device__ __forceinline__ void run(const unsigned (&codes)[input_words], int (&sums)[outputs]) {
    using namespace model::detail;
    run_stored<HARNESS_LAYERS>(codes, sums);
  }
};

}  // namespace gainsmith_harness
