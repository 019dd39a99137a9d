// The integer network. A neuron's accumulator is its bias plus the sum of its weights times the
// unsigned 8-bit codes before it. A hidden neuron's own code is that accumulator shifted right
// and clamped to 0..255.
namespace detail {

constexpr int input_words = {{ layers[0].words }};
constexpr int outputs = {{ scales | length }};

// clang-format off
{% for layer in layers %}
// No input takes an accumulator of this layer past +-{{ layer.bound }}.
struct layer{{ loop.index0 }} {
  static constexpr int words = {{ layer.words }}, neurons = {{ layer.outputs }};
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
// clang-format on

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
// Four weights in a word, as dp4a takes them.
template <class Layer>
GAINSMITH_FUNCTION constexpr unsigned four_weights(int neuron, int word) {
  unsigned packed = 0;
  for (int k = 0; k < 4; ++k) packed |= (Layer::weights[neuron][4 * word + k] & 0xffu) << 8 * k;
  return packed;
}

template <class Layer, int Neuron, int Word = 0>
GAINSMITH_FUNCTION int dot(const unsigned (&codes)[Layer::words], int sum) {
  constexpr unsigned weights = four_weights<Layer>(Neuron, Word);
  if constexpr (weights != 0) asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(codes[Word]), "n"(weights));
  if constexpr (Word + 1 < Layer::words) sum = dot<Layer, Neuron, Word + 1>(codes, sum);
  return sum;
}
#else
template <class Layer, int Neuron>
GAINSMITH_FUNCTION int dot(const unsigned (&codes)[Layer::words], int sum) {
  for (int k = 0; k < 4 * Layer::words; ++k) {
    sum += Layer::weights[Neuron][k] * static_cast<int>(codes[k / 4] >> 8 * (k % 4) & 0xffu);
  }
  return sum;
}
#endif

// The accumulators of `Count` neurons from `First` on, shifted if they are hidden. Each neuron is
// an instantiation of its own, so the tables become immediates and never exist in device memory.
template <class Layer, bool Hidden, int First = 0, int Count = Layer::neurons>
GAINSMITH_FUNCTION void accumulate(const unsigned (&codes)[Layer::words], int* sums) {
  if constexpr (Count > 1) {
    accumulate<Layer, Hidden, First, Count / 2>(codes, sums);
    accumulate<Layer, Hidden, First + Count / 2, Count - Count / 2>(codes, sums);
  } else {
    constexpr int bias = Layer::biases[First];
    sums[First] = dot<Layer, First>(codes, bias);
    if constexpr (Hidden) {
      constexpr int shift = Layer::shifts[First];
      sums[First] >>= shift;
    }
  }
}

template <class Layer, int Words>
GAINSMITH_FUNCTION void activate(const unsigned (&codes)[Layer::words], unsigned (&next)[Words]) {
  int sums[4 * Words] = {};
  accumulate<Layer, true>(codes, sums);
  pack(sums, next);
}

// The accumulators of the output layer, which `gainsmith verify` checks bit for bit.
GAINSMITH_FUNCTION void network(const unsigned (&codes0)[input_words], int (&sums)[outputs]) {
{% for layer in layers[1:] %}
  unsigned codes{{ loop.index }}[layer{{ loop.index }}::words];
  activate<layer{{ loop.index0 }}>(codes{{ loop.index0 }}, codes{{ loop.index }});
{% endfor %}
  accumulate<layer{{ layers | length - 1 }}, false>(codes{{ layers | length - 1 }}, sums);
}

GAINSMITH_FUNCTION void infer(const unsigned (&codes)[input_words], float (&y)[outputs]) {
  constexpr float scales[outputs] = {
{% for part in scales | batch(4) %}
      {{ part | map("float") | join(", ") }},
{% endfor %}
  };
  int sums[outputs];
  network(codes, sums);
  GAINSMITH_UNROLL
  for (int k = 0; k < outputs; ++k) y[k] = static_cast<float>(sums[k]) * scales[k];
}

}  // namespace detail
