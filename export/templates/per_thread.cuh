{% include "dot.cuh" %}

#ifdef GAINSMITH_DOT
template <class Layer, int Neuron, int Word = 0>
GAINSMITH_FUNCTION int dot(const unsigned (&codes)[Layer::words], int total) {
  constexpr unsigned weights = four_weights<Layer>(Neuron, Word);
  if constexpr (weights != 0) total = dot_of_four<weights>(codes[Word], total);
  if constexpr (Word + 1 < Layer::words) total = dot<Layer, Neuron, Word + 1>(codes, total);
  return total;
}

// The accumulators of `Count` neurons from `First` on, shifted if they are hidden. Each neuron is
// an instantiation of its own, so the tables become immediates and never exist in device memory.
template <class Layer, bool Hidden, int First = 0, int Count = Layer::neurons>
GAINSMITH_FUNCTION void accumulate(const unsigned (&codes)[Layer::words], int* sums) {
  if constexpr (Count > 1) {
    accumulate<Layer, Hidden, First, Count / 2>(codes, sums);
    accumulate<Layer, Hidden, First + Count / 2, Count - Count / 2>(codes, sums);
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
  } else if constexpr (Hidden && shifts_in_float<Layer>) {
    constexpr float_shift shift = float_shift::of<Layer>(First);
    sums[First] = shift(dot<Layer, First>(codes, float_shift::origin));
#endif
  } else {
    constexpr int bias = Layer::biases[First] + code_offset * weight_sum<Layer>(First);
    sums[First] = dot<Layer, First>(codes, bias);
    if constexpr (Hidden) {
      constexpr int shift = Layer::shifts[First];
      sums[First] >>= shift;
    }
  }
}
#else
// GCC's offloading and CUDA cannot index a static member on the device, but can a static variable.
template <class Layer, bool Hidden>
struct copy_of {
  signed char weights[Layer::neurons][4 * Layer::words] = {};
  int biases[Layer::neurons] = {}, shifts[Layer::neurons] = {};

  GAINSMITH_FUNCTION constexpr copy_of() {
    for (int neuron = 0; neuron < Layer::neurons; ++neuron) {
      for (int k = 0; k < 4 * Layer::words; ++k) weights[neuron][k] = Layer::weights[neuron][k];
      biases[neuron] = Layer::biases[neuron];
      if constexpr (Hidden) shifts[neuron] = Layer::shifts[neuron];
    }
  }
};

// The same accumulators without dp4a. Compilers vectorise products of 16-bit numbers best.
template <class Layer, bool Hidden>
GAINSMITH_FUNCTION void accumulate(const unsigned (&codes)[Layer::words], int* sums) {
#if defined(_OPENMP) || defined(__CUDA_ARCH__)
  static constexpr copy_of<Layer, Hidden> layer{};
#else
  constexpr Layer layer{};
#endif
  short inputs[4 * Layer::words];
  GAINSMITH_UNROLL
  for (int word = 0; word < Layer::words; ++word) {
    for (int k = 0; k < 4; ++k) inputs[4 * word + k] = static_cast<short>(codes[word] >> 8 * k & 0xffu);
  }
  GAINSMITH_UNROLL
  for (int neuron = 0; neuron < Layer::neurons; ++neuron) {
    int total = layer.biases[neuron];
    GAINSMITH_UNROLL
    for (int k = 0; k < 4 * Layer::words; ++k) total += layer.weights[neuron][k] * inputs[k];
    if constexpr (Hidden) total >>= layer.shifts[neuron];
    sums[neuron] = total;
  }
}
#endif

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

// An engine runs the network for a group of threads, which can skip it unless `any` of them needs
// it. In this one each thread is on its own.
struct per_thread {
  static GAINSMITH_FUNCTION bool any(bool needed) { return needed; }
  static GAINSMITH_FUNCTION void run(const unsigned (&codes)[input_words], int (&sums)[outputs]) { network(codes, sums); }
};
