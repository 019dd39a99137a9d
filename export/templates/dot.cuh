// The device's instruction that adds four products of a code and a weight to a total, if it has one.
// It reads each code as `code_offset` less than it is.
#if (defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610) || (defined(__SYCL_CUDA_ARCH__) && __SYCL_CUDA_ARCH__ >= 610)
#define GAINSMITH_DOT
constexpr int code_offset = 0;

template <unsigned Weights>
GAINSMITH_FUNCTION int dot_of_four(unsigned codes, int total) {
  asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(total) : "r"(codes), "n"(Weights));
  return total;
}
#elif defined(__GFX11__) || defined(__GFX12__)
#define GAINSMITH_DOT
constexpr int code_offset = 0;

template <unsigned Weights>
GAINSMITH_FUNCTION int dot_of_four(unsigned codes, int total) {
  return __builtin_amdgcn_sudot4(false, static_cast<int>(codes), true, static_cast<int>(Weights), total, false);
}
#elif defined(__gfx906__) || defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx940__) || \
    defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__) || defined(__gfx1011__) || \
    defined(__gfx1012__) || defined(__gfx1030__) || defined(__gfx1031__) || defined(__gfx1032__) || \
    defined(__gfx1033__) || defined(__gfx1034__) || defined(__gfx1035__) || defined(__gfx1036__)
#define GAINSMITH_DOT
// These cards multiply signed bytes only.
constexpr int code_offset = 128;

template <unsigned Weights>
GAINSMITH_FUNCTION int dot_of_four(unsigned codes, int total) {
  return __builtin_amdgcn_sdot4(static_cast<int>(codes ^ 0x80808080u), static_cast<int>(Weights), total, false);
}
#endif

template <class Layer>
GAINSMITH_FUNCTION constexpr int weight_sum(int neuron) {
  int total = 0;
  for (int k = 0; k < 4 * Layer::words; ++k) total += Layer::weights[neuron][k];
  return total;
}
