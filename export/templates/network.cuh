// The integer network. A neuron's accumulator is its bias plus the sum of its weights times the
// unsigned 8-bit codes before it. A hidden neuron's own code is that accumulator shifted right
// and clamped to 0..255.
namespace detail {

constexpr int input_words = {{ layers[0].words }};
constexpr int outputs = {{ scales | length }};

// clang-format off
{% for layer in layers %}
struct layer{{ loop.index0 }} {
  static constexpr int words = {{ layer.words }}, neurons = {{ layer.outputs }};
  static constexpr int bound = {{ layer.bound }};  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
{% for row in layer.weights %}
{% for part in row | batch(16) %}
    {{ "{" if loop.first else " " }}{{ part | columns(4) }}{{ "}," if loop.last else "," }}
{% endfor %}
{% endfor %}
  };
  static constexpr int biases[neurons] = {
{% for part in layer.biases | batch(8) %}
    {{ part | columns(9) }},
{% endfor %}
  };
{% if layer.shifts %}
  static constexpr int shifts[neurons] = {
{% for part in layer.shifts | batch(16) %}
    {{ part | columns(3) }},
{% endfor %}
  };
{% endif %}
};

{% endfor %}
// What one unit of each output's accumulator is worth.
struct scaling {
  float scales[outputs] = {
{% for part in scales | batch(4) %}
    {{ part | map("float") | join(", ") }},
{% endfor %}
  };
};
// clang-format on

// Four weights in a word, with the first in the lowest byte.
template <class Layer>
GAINSMITH_FUNCTION constexpr unsigned four_weights(int neuron, int word) {
  unsigned packed = 0;
  for (int k = 0; k < 4; ++k) packed |= static_cast<unsigned>(Layer::weights[neuron][4 * word + k] & 0xff) << 8 * k;
  return packed;
}

#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
// From sm_90 on, one exact multiply-add is the cheapest way to add a bias and shift. An integer
// below 2^22 that is summed onto the bits of the float 1.5 * 2^23 gives the bits of their sum.
template <class Layer>
constexpr bool shifts_in_float = __CUDA_ARCH__ >= 900 && Layer::bound < 1 << 22;

struct float_shift {
  static constexpr int origin = 0x4b400000;
  float factor = 0, offset = 0;

  template <class Layer>
  static __device__ constexpr float_shift of(int neuron) {
    const float factor = 1.0f / static_cast<float>(1u << Layer::shifts[neuron]);
    return {factor, static_cast<float>(Layer::biases[neuron] - (3 << 22)) * factor};
  }

  __device__ __forceinline__ int operator()(int total) const { return truncate(fused(__int_as_float(total), factor, offset)); }
};
#endif

{% include "per_thread.cuh" %}

{% include "per_warp.cuh" %}

template <class Engine = per_thread>
GAINSMITH_FUNCTION void infer(const unsigned (&codes)[input_words], float (&y)[outputs]) {
  constexpr scaling output{};
  int sums[outputs];
  Engine::run(codes, sums);
  GAINSMITH_UNROLL
  for (int k = 0; k < outputs; ++k) y[k] = product(static_cast<float>(sums[k]), output.scales[k]);
}

}  // namespace detail

{% include "batch.cuh" %}
