{% include "four.cuh" %}

#if defined(__CUDACC__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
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

{% include "lane.cuh" %}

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

{% include "transpose.cuh" %}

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
