// A graph that is small enough has each weight as a constant of its instruction on a GPU.
constexpr bool is_unrolled = {{ graph.is_unrolled }};

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__CUDA_ARCH__) && !defined(__HIP__) && !defined(__SYCL_DEVICE_ONLY__) && \
    !defined(_OPENMP) && !defined(_OPENACC) && !defined(__NVCOMPILER)
#define GAINSMITH_EIGHTS
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675  // The pragmas are for the host's compiler.
#endif
// The sums of eight neurons at a time, with the instructions that the processor is found to have.
template <class Layer, int First = 0>
__attribute__((target("avx,fma"))) inline void accumulate_eights(const Layer& layer, const float* x, float* sums) {
  typedef float eight __attribute__((vector_size(32), aligned(4), may_alias));
  constexpr int count = Layer::stride - First < 96 ? (Layer::stride - First) / 8 : 12;
  eight totals[count];
  _Pragma("GCC unroll 12") for (int k = 0; k < count; ++k) totals[k] = *reinterpret_cast<const eight*>(sums + First + 8 * k);
  for (int input = 0; input < Layer::inputs; ++input) {
    const float v = x[input];
    const eight factor = {v, v, v, v, v, v, v, v}, *weights = reinterpret_cast<const eight*>(layer.weights[input] + First);
    _Pragma("GCC unroll 12") for (int k = 0; k < count; ++k) {
      __asm__("vfmadd231ps {{ "{%2, %1, %0|%0, %1, %2}" }}" : "+x"(totals[k]) : "x"(factor), "m"(weights[k]));
    }
  }
  _Pragma("GCC unroll 12") for (int k = 0; k < count; ++k) *reinterpret_cast<eight*>(sums + First + 8 * k) = totals[k];
  if constexpr (First + 8 * count < Layer::stride) accumulate_eights<Layer, First + 8 * count>(layer, x, sums);
}
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif
#endif

// Adds each neuron's products to its sum, in the order of the inputs.
template <class Layer>
GAINSMITH_FUNCTION void accumulate(const Layer& layer, const float* x, float (&sums)[Layer::stride]) {
#ifdef GAINSMITH_EIGHTS
  if (__builtin_expect(__builtin_cpu_supports("fma") != 0, 1)) return accumulate_eights(layer, x, sums);
#endif
  if constexpr (is_unrolled) {
    GAINSMITH_UNROLL
    for (int neuron = 0; neuron < Layer::outputs; ++neuron) {
      GAINSMITH_UNROLL
      for (int input = 0; input < Layer::inputs; ++input) sums[neuron] = fused(x[input], layer.weights[input][neuron], sums[neuron]);
    }
  } else {
    constexpr int count = Layer::stride % 32 == 0 ? 32 : 8;
    for (int first = 0; first < Layer::stride; first += count) {
      float totals[count];
      GAINSMITH_UNROLL
      for (int k = 0; k < count; ++k) totals[k] = sums[first + k];
      for (int input = 0; input < Layer::inputs; ++input) {
        GAINSMITH_UNROLL
        for (int k = 0; k < count; ++k) totals[k] = fused(x[input], layer.weights[input][first + k], totals[k]);
      }
      GAINSMITH_UNROLL
      for (int k = 0; k < count; ++k) sums[first + k] = totals[k];
    }
  }
}

// What a rounded layer makes of an input before it rounds it.
template <class Layer>
GAINSMITH_FUNCTION float scaled([[maybe_unused]] const Layer& layer, float x, [[maybe_unused]] int input) {
  if constexpr (Layer::is_scaled) x = fused(x, layer.scaling[2 * input], layer.scaling[2 * input + 1]);
  return x;
}

// The sums of an INT8 layer. They are whole numbers, which a float holds exactly.
template <class Layer>
GAINSMITH_FUNCTION void accumulate_codes(const Layer& layer, const float* x, float (&sums)[Layer::stride]) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
  if constexpr (is_unrolled) {
    constexpr int words = (Layer::inputs + 3) / 4;
    int codes[4 * words] = {};
    unsigned packed[words];
    GAINSMITH_UNROLL
    for (int input = 0; input < Layer::inputs; ++input) codes[input] = truncate(scaled(layer, x[input], input));
    pack(codes, packed);
    GAINSMITH_UNROLL
    for (int neuron = 0; neuron < Layer::outputs; ++neuron) {
      int total = 0;
      GAINSMITH_UNROLL
      for (int word = 0; word < words; ++word) {
        asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(packed[word]), "r"(layer.words[neuron * words + word]));
      }
      sums[neuron] = static_cast<float>(total);
    }
  } else
#endif
  {
    float codes[Layer::inputs];
    GAINSMITH_UNROLL
    for (int input = 0; input < Layer::inputs; ++input) {
      const float level = scaled(layer, x[input], input), above = level > 0.0f ? level : 0.0f;
      codes[input] = static_cast<float>(static_cast<int>(above < 255.0f ? above : 255.0f));
    }
    accumulate(layer, codes, sums);
  }
}

// A layer in one thread. One of fp16 runs in fp32 here.
template <class Layer>
GAINSMITH_FUNCTION void dense(const float* x, float* y) {
  static constexpr Layer layer{};
  float sums[Layer::stride];
  GAINSMITH_UNROLL
  for (int k = 0; k < Layer::stride; ++k) sums[k] = Layer::is_int8 ? 0.0f : layer.biases[k];
  if constexpr (Layer::is_int8) accumulate_codes(layer, x, sums);
  else accumulate(layer, x, sums);
  GAINSMITH_UNROLL
  for (int k = 0; k < Layer::outputs; ++k) {
    if constexpr (Layer::is_int8) y[k] = fused(sums[k], layer.steps[k], layer.biases[k]);
    else y[k] = sums[k];
  }
}
#undef GAINSMITH_EIGHTS
