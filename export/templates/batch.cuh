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
