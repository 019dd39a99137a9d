// Correctly rounded operations. With every multiply-add spelled out as well, each compiler and
// device gives the same bits, whatever it is allowed to contract.
namespace detail {

#ifdef __CUDA_ARCH__
GAINSMITH_FUNCTION float fused(float a, float b, float c) { return __fmaf_rn(a, b, c); }
GAINSMITH_FUNCTION float root(float x) { return __fsqrt_rn(x); }
GAINSMITH_FUNCTION float reciprocal(float x) { return __frcp_rn(x); }
GAINSMITH_FUNCTION float magnitude(float x) { return fabsf(x); }
GAINSMITH_FUNCTION int truncate(float x) { return __float2int_rz(x); }
#else
GAINSMITH_FUNCTION float fused(float a, float b, float c) { return std::fma(a, b, c); }
GAINSMITH_FUNCTION float root(float x) { return std::sqrt(x); }
GAINSMITH_FUNCTION float reciprocal(float x) { return 1.0f / x; }
GAINSMITH_FUNCTION float magnitude(float x) { return std::fabs(x); }
GAINSMITH_FUNCTION int truncate(float x) { return x >= 255 ? 255 : x > 0 ? static_cast<int>(x) : 0; }
#endif

GAINSMITH_FUNCTION float maximum(float a, float b) { return a > b ? a : b; }

template <class T>
GAINSMITH_FUNCTION float single(T x) {
  return static_cast<float>(x);
}

GAINSMITH_FUNCTION unsigned saturate(int x) { return x < 0 ? 0u : x > 255 ? 255u : static_cast<unsigned>(x); }

// Clamps each value to 0..255, and packs four to a word with the first in the lowest byte.
template <int Count>
GAINSMITH_FUNCTION void pack(const int (&values)[Count], unsigned (&words)[Count / 4]) {
  GAINSMITH_UNROLL
  for (int word = 0; word < Count / 4; ++word) {
    const int a = values[4 * word], b = values[4 * word + 1], c = values[4 * word + 2], d = values[4 * word + 3];
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 720
    unsigned high;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(high) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(words[word]) : "r"(b), "r"(a), "r"(high));
#else
    words[word] = saturate(a) | saturate(b) << 8 | saturate(c) << 16 | saturate(d) << 24;
#endif
  }
}

}  // namespace detail
