// Correctly rounded operations. With every multiply-add spelled out as well, each compiler and
// device gives the same bits, whatever it is allowed to contract.
namespace detail {

template <class To, class From>
GAINSMITH_FUNCTION To convert(From x) { return static_cast<To>(x); }
template <class T>
GAINSMITH_FUNCTION T negative(T x) { return -x; }
template <class T>
GAINSMITH_FUNCTION bool at_most(T a, T b) { return a <= b; }

#ifdef __CUDA_ARCH__
// In PTX, where --use_fast_math cannot make them flush denormal numbers to zero.
// clang-format off
template <>
GAINSMITH_FUNCTION float convert(double x) { float y; asm("cvt.rn.f32.f64 %0, %1;" : "=f"(y) : "d"(x)); return y; }
template <>
GAINSMITH_FUNCTION double convert(float x) { double y; asm("cvt.f64.f32 %0, %1;" : "=d"(y) : "f"(x)); return y; }
GAINSMITH_FUNCTION float negative(float x) { asm("neg.f32 %0, %0;" : "+f"(x)); return x; }
GAINSMITH_FUNCTION float magnitude(float x) { asm("abs.f32 %0, %0;" : "+f"(x)); return x; }
GAINSMITH_FUNCTION float product(float a, float b) { asm("mul.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GAINSMITH_FUNCTION float fused(float a, float b, float c) { asm("fma.rn.f32 %0, %1, %2, %0;" : "+f"(c) : "f"(a), "f"(b)); return c; }
GAINSMITH_FUNCTION int truncate(float x) { int n; asm("cvt.rzi.s32.f32 %0, %1;" : "=r"(n) : "f"(x)); return n; }
GAINSMITH_FUNCTION bool at_most(float a, float b) {
  int holds;
  asm("{ .reg .pred p; setp.le.f32 p, %1, %2; selp.s32 %0, 1, 0, p; }" : "=r"(holds) : "f"(a), "f"(b));
  return holds != 0;
}
// clang-format on

// For x from 1e-30 to 1e37. These are the steps of sqrt.rn and rcp.rn without their branches for
// other numbers, which cost more than the steps.
GAINSMITH_FUNCTION float root(float x) {
  float inverse;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
  const float guess = product(x, inverse);
  return fused(fused(-guess, guess, x), product(inverse, 0.5f), guess);
}
GAINSMITH_FUNCTION float reciprocal(float x) {
  float guess;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
  return fused(guess, fused(-guess, x, 1.0f), guess);
}
#else
GAINSMITH_FUNCTION float magnitude(float x) { return std::fabs(x); }
GAINSMITH_FUNCTION float root(float x) { return std::sqrt(x); }
GAINSMITH_FUNCTION float reciprocal(float x) { return 1.0f / x; }
GAINSMITH_FUNCTION float product(float a, float b) { return a * b; }
{% include "fused.cuh" %}
GAINSMITH_FUNCTION int truncate(float x) { return x >= 255 ? 255 : x > 0 ? static_cast<int>(x) : 0; }
#endif

GAINSMITH_FUNCTION float sum(float a, float b) { return fused(a, 1.0f, b); }
GAINSMITH_FUNCTION float maximum(float a, float b) { return a > b ? a : b; }

template <class T>
GAINSMITH_FUNCTION float single(T x) { return convert<float>(x); }

GAINSMITH_FUNCTION unsigned saturate(int x) { return x < 0 ? 0u : x > 255 ? 255u : static_cast<unsigned>(x); }

// Clamps four values to 0..255, and packs them into a word with the first in the lowest byte.
GAINSMITH_FUNCTION unsigned pack(const int* values) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 720
  unsigned word;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(values[3]), "r"(values[2]));
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(values[1]), "r"(values[0]));
  return word;
#else
  return saturate(values[0]) | saturate(values[1]) << 8 | saturate(values[2]) << 16 | saturate(values[3]) << 24;
#endif
}

template <int Count>
GAINSMITH_FUNCTION void pack(const int (&values)[Count], unsigned (&words)[Count / 4]) {
  GAINSMITH_UNROLL
  for (int word = 0; word < Count / 4; ++word) words[word] = pack(&values[4 * word]);
}

}  // namespace detail
