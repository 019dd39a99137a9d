// Layers on tensor cores. Each four lanes of a warp, a quad, share their four rows. Of every tile of 8 numbers, the
// lane at place p in its quad holds numbers 2p and 2p + 1 for all four rows. Such numbers are "spread", and lie in
// an array as [tile][row][2]. mma gives its sums so, and the weights are so ordered that it takes its inputs so.

{% include "lane.cuh" %}

{% include "transpose.cuh" %}

// Adds to a tile of two rows of each quad the products of one word of inputs, or of two.
template <int Words>
__device__ __forceinline__ void mma(float* sums, const unsigned (*x)[4], int row, const unsigned* weights) {
  if constexpr (Words == 2) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 { %0, %1, %2, %3 }, { %4, %5, %6, %7 }, { %8, %9 }, { %0, %1, %2, %3 };"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(x[0][row]), "r"(x[0][row + 1]), "r"(x[1][row]), "r"(x[1][row + 1]), "r"(weights[0]), "r"(weights[1]));
  } else {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 { %0, %1, %2, %3 }, { %4, %5 }, { %6 }, { %0, %1, %2, %3 };"
                 : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
                 : "r"(x[0][row]), "r"(x[0][row + 1]), "r"(weights[0]));
  }
}

template <int Words>
__device__ __forceinline__ void mma(int* sums, const unsigned (*x)[4], int row, const unsigned* weights) {
  if constexpr (Words == 2) {
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 { %0, %1, %2, %3 }, { %4, %5, %6, %7 }, { %8, %9 }, { %0, %1, %2, %3 };"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(x[0][row]), "r"(x[0][row + 1]), "r"(x[1][row]), "r"(x[1][row + 1]), "r"(weights[0]), "r"(weights[1]));
  } else {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 { %0, %1, %2, %3 }, { %4, %5 }, { %6 }, { %0, %1, %2, %3 };"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(x[0][row]), "r"(x[0][row + 1]), "r"(weights[0]));
  }
}

// Where a layer finds its inputs: in each row's own thread, spread, or spread before a ReLU that its rounding applies.
enum class from { thread, spread, spread_relu };

// The rounded inputs of a layer, as [word][row]. A word holds a lane's halves of one tile, or its codes of two.
template <class Layer, from Source, int Words>
__device__ __forceinline__ void round_inputs(const float* x, unsigned (&words)[Words][4]) {
  static constexpr Layer layer{};
  constexpr int count = Layer::is_int8 ? 4 : 2;
  const int place = lane() % 4;
  GAINSMITH_UNROLL
  for (int word = 0; word < Words; ++word) {
    // A thread makes the word of its own row for each place, and then trades.
    GAINSMITH_UNROLL
    for (int k = 0; k < 4; ++k) {
      float values[count];
      GAINSMITH_UNROLL
      for (int n = 0; n < count; ++n) {
        const int tile = word * count / 2 + n / 2, input = 8 * tile + 2 * k + n % 2;
        if constexpr (Source == from::thread) values[n] = input < Layer::inputs ? scaled(layer, x[input], input) : 0.0f;
        else values[n] = 8 * tile < Layer::inputs ? scaled(layer, x[8 * tile + 2 * k + n % 2], 8 * tile + 2 * place + n % 2) : 0.0f;
      }
      if constexpr (Layer::is_int8) {
        const int codes[] = {truncate(values[0]), truncate(values[1]), truncate(values[2]), truncate(values[3])};
        words[word][k] = pack(codes);
      } else if constexpr (Source == from::spread_relu) {
        asm("cvt.rn.relu.f16x2.f32 %0, %1, %2;" : "=r"(words[word][k]) : "f"(values[1]), "f"(values[0]));
      } else {
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(words[word][k]) : "f"(values[1]), "f"(values[0]));
      }
    }
    if constexpr (Source == from::thread) transpose(words[word]);
  }
}

template <class Fragments, class Sum, int Words>
__device__ __forceinline__ void multiply_tile(const Fragments& table, int tile, unsigned own, const unsigned (&x)[Words][4], Sum* sums) {
  GAINSMITH_UNROLL
  for (int word = 0; word < Words; word += 2) {
    const int at = tile * (Words + Words % 2) + word;
    const four<unsigned> weights = reinterpret_cast<const four<unsigned>*>(table.weights)[at / 4 * 32 + own];
    GAINSMITH_UNROLL
    for (int row = 0; row < 4; row += 2) {
      if (word + 1 < Words) mma<2>(sums + 2 * row, &x[word], row, &weights.at[at % 4]);
      else mma<1>(sums + 2 * row, &x[word], row, &weights.at[at % 4]);
    }
  }
}

// A layer for a whole warp. Its results are spread, and those that fill up the last tile repeat the first.
template <class Fragments, from Source>
__device__ __forceinline__ void warp_dense(const float* x, float* y) {
  using Layer = typename Fragments::layer;
  static constexpr Fragments table{};
  constexpr int per_word = Layer::is_int8 ? 16 : 8;
  unsigned words[(Layer::inputs + per_word - 1) / per_word][4];
  round_inputs<Layer, Source>(x, words);
  const unsigned own = lane();
  GAINSMITH_UNROLL
  for (int tile = 0; tile < Layer::stride / 8; ++tile) {
    if constexpr (Layer::is_int8) {
      const four<float> terms = reinterpret_cast<const four<float>*>(table.terms)[4 * tile + own % 4];
      int sums[8] = {};
      multiply_tile(table, tile, own, words, sums);
      GAINSMITH_UNROLL
      for (int k = 0; k < 8; ++k) y[8 * tile + k] = fused(static_cast<float>(sums[k]), terms.at[2 + k % 2], terms.at[k % 2]);
    } else {
      const float2 biases = reinterpret_cast<const float2*>(table.terms)[4 * tile + own % 4];
      GAINSMITH_UNROLL
      for (int k = 0; k < 8; ++k) y[8 * tile + k] = k % 2 ? biases.y : biases.x;
      multiply_tile(table, tile, own, words, y + 8 * tile);
    }
  }
}

// Brings spread numbers to each row's own thread. Of one or two, every lane has copies already.
template <int Count>
__device__ __forceinline__ void collect(const float* spread, float (&y)[Count]) {
  GAINSMITH_UNROLL
  for (int k = 0; k < (Count + 7) / 8 * 2 && k < Count; ++k) {
    const int first = k / 2 * 8 + k % 2;
    float rows[] = {spread[first], spread[first + 2], spread[first + 4], spread[first + 6]};
    if constexpr (Count <= 2) {
      const unsigned own = lane();
      y[k] = own & 2 ? (own & 1 ? rows[3] : rows[2]) : (own & 1 ? rows[1] : rows[0]);
    } else {
      transpose(rows);
      GAINSMITH_UNROLL
      for (int place = 0; place < 4; ++place) {
        if (first + 2 * place < Count) y[first + 2 * place] = rows[place];
      }
    }
  }
}
