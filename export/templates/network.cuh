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

#ifdef __CUDA_ARCH__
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

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
template <class Layer, int Neuron, int Word = 0>
GAINSMITH_FUNCTION int dot(const unsigned (&codes)[Layer::words], int total) {
  constexpr unsigned weights = four_weights<Layer>(Neuron, Word);
  if constexpr (weights != 0) asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(codes[Word]), "n"(weights));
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
  } else if constexpr (Hidden && shifts_in_float<Layer>) {
    constexpr float_shift shift = float_shift::of<Layer>(First);
    sums[First] = shift(dot<Layer, First>(codes, float_shift::origin));
  } else {
    constexpr int bias = Layer::biases[First];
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

// What loads of 16 bytes can fetch.
template <class T>
struct alignas(16) four {
  T at[4];
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
// The network on INT8 tensor cores. Each four lanes of a warp, a quad, share four rows. Of every
// block of 16 codes or neurons, the lane at place p in its quad holds numbers 4p to 4p + 3 for all
// four rows. mma takes codes in that layout, and the weights are so ordered that it gives its sums
// in the same. So nothing moves between lanes from the first layer to the last.

constexpr int input_blocks = (input_words + 3) / 4, output_blocks = (outputs + 15) / 16;

// What each lane loads for a block of neurons. Whatever lies past the end of the layer is zero.
template <class Layer, int Block, bool Hidden>
struct fragments {
  static constexpr int steps = (Layer::words + 7) / 8;
  four<unsigned> weights[steps][32] = {};  // Two words for each of two products of 8 neurons.
  four<int> biases[4] = {}, shifts[4] = {};
  four<float_shift> float_shifts[4] = {};

  __device__ constexpr fragments() {
    for (int k = 0; k < 16 && 16 * Block + k < Layer::neurons; ++k) {
      const int neuron = 16 * Block + k, column = k / 4 * 2 + k % 2, half = k % 4 / 2;
      for (int word = 0; word < Layer::words; ++word) {
        weights[word / 8][4 * column + word % 4].at[2 * half + word % 8 / 4] = four_weights<Layer>(neuron, word);
      }
      biases[k / 4].at[k % 4] = Layer::biases[neuron];
      if constexpr (Hidden) {
        shifts[k / 4].at[k % 4] = Layer::shifts[neuron];
        if (shifts_in_float<Layer>) float_shifts[k / 4].at[k % 4] = float_shift::of<Layer>(neuron);
      }
    }
  }
};

// Volatile, or a caller's loop would try to keep all of the tables in registers.
__device__ __forceinline__ unsigned lane() {
  unsigned number;
  asm volatile("mov.u32 %0, %%laneid;" : "=r"(number));
  return number;
}

// Adds to two neurons of each of two rows the products of one block of codes, or of two.
template <int Blocks>
__device__ __forceinline__ void mma(int* upper, int* lower, const unsigned (*codes)[4], int row, const unsigned* weights) {
#if __CUDA_ARCH__ >= 800
  if constexpr (Blocks == 2) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 { %0, %1, %2, %3 }, { %4, %5, %6, %7 }, { %8, %9 }, { %0, %1, %2, %3 };"
                 : "+r"(upper[0]), "+r"(upper[1]), "+r"(lower[0]), "+r"(lower[1])
                 : "r"(codes[0][row]), "r"(codes[0][row + 1]), "r"(codes[1][row]), "r"(codes[1][row + 1]),
                   "r"(weights[0]), "r"(weights[1]));
  } else {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 { %0, %1, %2, %3 }, { %4, %5 }, { %6 }, { %0, %1, %2, %3 };"
                 : "+r"(upper[0]), "+r"(upper[1]), "+r"(lower[0]), "+r"(lower[1])
                 : "r"(codes[0][row]), "r"(codes[0][row + 1]), "r"(weights[0]));
  }
#else
  GAINSMITH_UNROLL
  for (int k = 0; k < 2 * Blocks; ++k) {
    int* sums = k % 2 ? lower : upper;
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 { %0, %1 }, { %2 }, { %3 }, { %0, %1 };"
                 : "+r"(sums[0]), "+r"(sums[1])
                 : "r"(codes[k / 2][row + k % 2]), "r"(weights[k / 2]));
  }
#endif
}

// The accumulators of a layer from `Block` on, as [block][row][neuron], shifted if they are hidden.
template <class Layer, bool Hidden, int Block = 0, int Inputs, int Outputs>
__device__ __forceinline__ void multiply(const unsigned (&codes)[Inputs][4], int (&sums)[Outputs][4][4]) {
  static constexpr fragments<Layer, Block, Hidden> table{};
  constexpr bool in_float = Hidden && shifts_in_float<Layer>;
  const unsigned own = lane(), place = own % 4;
  const four<int> biases = table.biases[place];
  GAINSMITH_UNROLL
  for (int k = 0; k < 16; ++k) sums[Block][k / 4][k % 4] = in_float ? float_shift::origin : biases.at[k % 4];
  GAINSMITH_UNROLL
  for (int block = 0; block < Inputs; block += 2) {
    const four<unsigned> weights = table.weights[block / 2][own];
    GAINSMITH_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int row = k % 2 * 2, neuron = k / 2 * 2;
      int *upper = &sums[Block][row][neuron], *lower = &sums[Block][row + 1][neuron];
      if (block + 1 < Inputs) mma<2>(upper, lower, &codes[block], row, &weights.at[neuron]);
      else mma<1>(upper, lower, &codes[block], row, &weights.at[neuron]);
    }
  }
  if constexpr (Hidden) {
    const four<int> shifts = table.shifts[place];
    const four<float_shift> float_shifts = table.float_shifts[place];
    GAINSMITH_UNROLL
    for (int k = 0; k < 16; ++k) {
      int& total = sums[Block][k / 4][k % 4];
      total = in_float ? float_shifts.at[k % 4](total) : total >> shifts.at[k % 4];
    }
  }
  if constexpr (Block + 1 < Outputs) multiply<Layer, Hidden, Block + 1>(codes, sums);
}

template <class Layer, class... Later, int Inputs>
__device__ __forceinline__ void forward(const unsigned (&codes)[Inputs][4], int (&sums)[output_blocks][4][4]) {
  if constexpr (sizeof...(Later) == 0) {
    multiply<Layer, false>(codes, sums);
  } else {
    constexpr int blocks = (Layer::neurons + 15) / 16;
    int hidden[blocks][4][4];
    unsigned next[blocks][4];
    multiply<Layer, true>(codes, hidden);
    GAINSMITH_UNROLL
    for (int k = 0; k < 4 * blocks; ++k) next[k / 4][k % 4] = pack(hidden[k / 4][k % 4]);
    forward<Later...>(next, sums);
  }
}

// Element j of the lane at place p trades with element p of the lane at place j.
template <class T>
__device__ __forceinline__ void transpose(T (&values)[4]) {
  GAINSMITH_UNROLL
  for (int k = 0; k < 4; ++k) {
    const int distance = 1 + k / 2, low = k % 2 * (3 - distance), high = low + distance;
    const bool is_high = lane() & distance;
    const T taken = __shfl_xor_sync(~0u, is_high ? values[low] : values[high], distance);
    values[low] = is_high ? taken : values[low];
    values[high] = is_high ? values[high] : taken;
  }
}

template <class... Layers>
struct tensor_cores {
  static __device__ __forceinline__ bool any(bool needed) { return __any_sync(~0u, needed); }

  // On the rows of a quad.
  static __device__ __forceinline__ void run(const unsigned (&codes)[input_blocks][4], int (&sums)[output_blocks][4][4]) {
    forward<Layers...>(codes, sums);
  }

  // On a row from each lane.
  static __device__ __forceinline__ void run(const unsigned (&codes)[input_words], int (&sums)[outputs]) {
    unsigned shared_codes[input_blocks][4] = {};
    int shared_sums[output_blocks][4][4];
    GAINSMITH_UNROLL
    for (int word = 0; word < input_words; ++word) shared_codes[word / 4][word % 4] = codes[word];
    GAINSMITH_UNROLL
    for (int block = 0; block < input_blocks; ++block) transpose(shared_codes[block]);
    run(shared_codes, shared_sums);
    GAINSMITH_UNROLL
    for (int k = 0; k < 4 * output_blocks; ++k) {
      const int block = k / 4, neuron = k % 4, first = 16 * block + neuron;
      if (first >= outputs) break;
      const auto& rows = shared_sums[block];
      int own[4] = {rows[0][neuron], rows[1][neuron], rows[2][neuron], rows[3][neuron]};
      transpose(own);
      GAINSMITH_UNROLL
      for (int place = 0; place < 4; ++place) {
        if (first + 4 * place < outputs) sums[first + 4 * place] = own[place];
      }
    }
  }
};

using per_warp = tensor_cores<{% for layer in layers %}layer{{ loop.index0 }}{{ ", " if not loop.last else "" }}{% endfor %}>;
#else
using per_warp = per_thread;
#endif

template <class Engine = per_thread>
GAINSMITH_FUNCTION void infer(const unsigned (&codes)[input_words], float (&y)[outputs]) {
  constexpr scaling output{};
  int sums[outputs];
  Engine::run(codes, sums);
  GAINSMITH_UNROLL
  for (int k = 0; k < outputs; ++k) y[k] = product(static_cast<float>(sums[k]), output.scales[k]);
}

}  // namespace detail

#ifdef __CUDACC__
namespace detail {

constexpr int input_codes = {{ layers[0].inputs }};

// A word of a row of codes, with zeros past the row's end.
__device__ __forceinline__ unsigned load_word(const unsigned char* __restrict__ row, unsigned word) {
  unsigned packed = 0;
  if constexpr (input_codes % 4 == 0) {
    if (word < input_words) packed = reinterpret_cast<const unsigned*>(row)[word];
  } else {
    GAINSMITH_UNROLL
    for (unsigned k = 0; k < 4; ++k) packed |= 4 * word + k < input_codes ? row[4 * word + k] << 8 * k : 0;
  }
  return packed;
}

template <class Engine>
__device__ __forceinline__ void batch(const unsigned char* __restrict__ codes, float* __restrict__ y, size_t rows) {
  const size_t thread = size_t{blockIdx.x} * blockDim.x + threadIdx.x, threads = size_t{gridDim.x} * blockDim.x;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
  // The rows of a quad lie eight apart, so that each load and store covers eight adjacent rows.
  static constexpr scaling output{};
  const unsigned quad = lane() / 4, place = lane() % 4;
  for (size_t first = thread - lane(); first < rows; first += threads) {
    unsigned words[input_blocks][4];
    int sums[output_blocks][4][4];
    GAINSMITH_UNROLL
    for (int k = 0; k < 4 * input_blocks; ++k) {
      const size_t row = first + k % 4 * 8 + quad;
      words[k / 4][k % 4] = row < rows ? load_word(codes + row * input_codes, k / 4 * 4 + place) : 0;
    }
    Engine::run(words, sums);
    GAINSMITH_UNROLL
    for (int k = 0; k < 4 * output_blocks; ++k) {
      const size_t row = first + k % 4 * 8 + quad;
      const unsigned column = k / 4 * 16 + 4 * place;
      float values[4];
      GAINSMITH_UNROLL
      for (unsigned n = 0; n < 4; ++n) {
        const float scale = column + n < outputs ? output.scales[column + n] : 0.0f;
        values[n] = product(static_cast<float>(sums[k / 4][k % 4][n]), scale);
        if (outputs % 4 != 0 && row < rows && column + n < outputs) y[row * outputs + column + n] = values[n];
      }
      if (outputs % 4 == 0 && row < rows && column < outputs) {
        __stcs(reinterpret_cast<float4*>(y + row * outputs + column), {values[0], values[1], values[2], values[3]});
      }
    }
  }
#else
  for (size_t row = thread; row < rows; row += threads) {
    unsigned words[input_words];
    GAINSMITH_UNROLL
    for (unsigned word = 0; word < input_words; ++word) words[word] = load_word(codes + row * input_codes, word);
    infer<Engine>(words, *reinterpret_cast<float(*)[outputs]>(y + row * outputs));
  }
#endif
}

}  // namespace detail

// The network alone on tensor cores, as in its ONNX graph: {{ layers[0].inputs }} codes in and {{ scales | length }} outputs out for
// each row, row after row. Both arrays must be aligned to 16 bytes. Launch any one-dimensional grid
// of whole warps.
template <int = 0>
__global__ void network_batch(const unsigned char* __restrict__ codes, float* __restrict__ outputs, size_t rows) {
  detail::batch<detail::per_warp>(codes, outputs, rows);
}
#endif
