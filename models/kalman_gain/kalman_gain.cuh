// The 6x2 Kalman gain from an INT8 neural network, for CUDA, HIP, SYCL and plain C++17.
// Written by gainsmith. To change it, train or export again: do not edit it.
//
//   float P[6][6], V[2][2], K[6][2];
//   if (kalman_gain::gain(P, V, K) == kalman_gain::status::invalid) { /* drop the hit */ }
//
// WARNING: this gain is not exact, so update the covariance in the Joseph form,
//   P' = (I - K H) P (I - K H)^T + K V K^T,
// and take chi^2 from the predicted residual. The short form (I - K H) P holds for the exact gain
// alone: with this one it gives wrong and even negative variances.
//
// Network:  16 -> 32 -> 32 -> 32 -> 12, residual encoding, 736 dp4a
// Accuracy: MSE 1.29e-6 on its test tracks, of whose updates 0.032% take the closed form
//
// Parameters are (loc0, loc1, phi, theta, q/p, t) in mm, rad, e/GeV and mm. P and V are read from
// their lower triangles. On the host, -ffast-math removes the checks for NaN.

#ifndef GAINSMITH_4ACD67EA9DA1_kalman_gain
#define GAINSMITH_4ACD67EA9DA1_kalman_gain

#ifndef __CUDACC_RTC__
#include <cmath>
#endif
#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIP__)
#define GAINSMITH_FUNCTION __host__ __device__ __forceinline__
#else
#define GAINSMITH_FUNCTION inline
#endif
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__AMDGCN__) || defined(__SYCL_DEVICE_ONLY__)
#define GAINSMITH_UNROLL _Pragma("unroll")
#else
#define GAINSMITH_UNROLL
#endif

namespace kalman_gain {
// It gives this model symbols of its own, so that another of the same name can be in the program.
inline namespace model_4acd67ea9da1f6b9 {

// The SHA-256 of the model file.
inline constexpr char model_sha256[] = "4acd67ea9da1f6b99dcf6baa002cc15f8cd2c7e9d9a760f89bb7d499972b8ce7";
// The public functions. Those after the first need CUDA.
inline constexpr char offers[] = "gain warp_gain network_batch";

enum class status {
  network,  // K is the network's.
  exact,    // K is the closed form's: the hit is one-dimensional, or outside the trained domain.
  invalid,  // K is zero: a number is not finite, a variance is negative, H P H^T + V is not
            // positive definite, or H is no projection.
};

// H, of `dim` rows. Row r holds sign[r], which is 1 or -1, in column index[r].
struct projection {
  int dim;
  int index[2];
  int sign[2];
};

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
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__FMA__) && !defined(__AMDGCN__) && !defined(__SYCL_DEVICE_ONLY__)
// Without -mfma, std::fma is a call of the library. In double the product is exact. A sum that was rounded onto a
// float, or onto the middle between two, is moved toward the true one, so that rounding it again gives what
// rounding once would.
GAINSMITH_FUNCTION float fused_in_double(float a, float b, float c) {
  const double exact = convert<double>(a) * convert<double>(b), addend = convert<double>(c);
  double total = exact + addend;
  const double part = total - exact, lost = (exact - (total - part)) + (addend - part);
  unsigned long long bits;
  __builtin_memcpy(&bits, &total, sizeof bits);
  if (__builtin_expect((bits & 0xfffffff) == 0 && std::fabs(lost) > 0, 0)) {
    bits = (lost > 0) == (total > 0) ? bits + 1 : bits - 1;
    __builtin_memcpy(&total, &bits, sizeof bits);
  }
  return convert<float>(total);
}
GAINSMITH_FUNCTION float fused(float a, float b, float c) {
  // Under these a compiler may make a GPU's code of the same text.
#if !defined(_OPENMP) && !defined(_OPENACC) && !defined(__NVCOMPILER)
  if (__builtin_expect(__builtin_cpu_supports("fma") != 0, 1)) {
    __asm__ volatile("vfmadd231ss {%2, %1, %0|%0, %1, %2}" : "+x"(c) : "x"(a), "x"(b));
    return c;
  }
#endif
  return fused_in_double(a, b, c);
}
#else
GAINSMITH_FUNCTION float fused(float a, float b, float c) { return std::fma(a, b, c); }
#endif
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

// The integer network. A neuron's accumulator is its bias plus the sum of its weights times the
// unsigned 8-bit codes before it. A hidden neuron's own code is that accumulator shifted right
// and clamped to 0..255.
namespace detail {

constexpr int input_words = 4;
constexpr int outputs = 12;

// clang-format off
struct layer0 {
  static constexpr int words = 4, neurons = 32;
  static constexpr int bound = 192249;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {  34,  -3, -19,  15,  68,  24,  63, -79,  -1,   0,   0,   0,   0,   0,   0,  -1},
    { -37, -33, -20, -13, -11, 121,  56,  74,   0,   0,  -1,   0,  -1,   0,  -1,   0},
    { -65,  25,  45,  38,  43,   0,   0,   0,   1,   0,   0,   0,   0, -25, -24, -67},
    { 122,  -8,  30, -60, 105,  -1,   1,  -1,   0,   0,   1,  -7, -62,  -1,   0,   0},
    { -28,   5,   0,   8, -12,   0,   0,   1,   0,   0,   1,   1,   0,  -1, -38, -83},
    {  55,  46,  39,  12, -10,   0,   0,   0,   0,   0,   1,   0,   0, -30, -24, -79},
    { -56,   1,   6,  -1,  25,   1,  -1,   1,   0,   0,   0,   1,  -1,  28,   5,  69},
    {  90,  33, -90,   7,  58,  -2,   1,   0,  16,   9,  67,   1,  -1,  -2,   0,   1},
    {   9,  64, -71, -12, -97,  -3,   2,   0,  -6,  -2, -16,   1,  -2,  -1,  -1,   2},
    { -54,  -2,  44,  78,  88,   1,  -1,   1,   0,   1,   0, -68,-117,   1,   0,   0},
    {  50,  29, -39, -79,  93,   1,  -1,   1, -35, -14, -48,   0,   1,   0,   1,  -1},
    {  -5,   7,  15, -14,  -3,   0,   0,   0,   0,   0,   0, -87, -42,   1,   0,   2},
    {  75,  93,   6,  37,  -1,  -1,   0,   1, -21,  -9, -27,  -6,  -6,  -3,  -1,  -5},
    {   1,  -5,  -9, -43, -10,   0,   0,   0,   0,   0,   0, -21,-117,   0,   0,   0},
    {  -6,  62,  23,  18,  36,   0,   0,   1,   0,   0,   1,  76, -44,  -1,   0,   1},
    { -44,   2,  -7, -27,  74,  -2,   1,  -1,   1,   0,   1,   2,   1,   0,   0,   0},
    { -34,  -3, -10,  17,  29,  28,  26,  79,   0,   0,   0,  -1,   1,   0,   0,   0},
    { -28,   7,  12, -10,   7,  -1,  -1,   0,   0,   0,  -2,  76,  44,   0,   0,   1},
    {  -9,  14,  65,  76, 115,  -1,   0,  -1,   0,   1,  -1,   0,   0,   0,   0,   0},
    {  39,  62,   6,  20,  32, -82,  32, -45,   0,  -1,   1,   0,   0,   0,   0,   0},
    {  -5, -12,  16,   5,  21, -69, -23, -37,   0,   0,   1,   0,  -1,   0,   0,   0},
    {  14,  -5,   3,  -1,   0,   1,   0,  -1,-108, -40,-111,   0,   1,   0,   0,   1},
    { -54, -15, -12, -13, -42,   0,   0,   0,   0,   0,   0,   0,   0,  89,  43,  80},
    {-106, -86,  80,  69, -85,  -5,   3,  -1, -74, -15, -79,   2,   1,   3,   0,   0},
    {   6,   4,  -1,   8,   2,  -1,   1,   0,   1,   0,   0,  -1,   0, -82, -26, -22},
    {  42,  21,  11,  24,  28,-109, -68, -56,   0,   1,  -1,   0,   0,  -1,   0,   0},
    {  -1,  59,  14,  44,  67,   1,  -1,   0,   0,   0,  -2,  59, 109,   0,   0,  -2},
    { 116,  47,-107,  47,  77,   0,  -1,   1, -32, -15, -33,   0,   0,   0,   1,  -1},
    {  -1, -15,  -8,   9,  15,  -2,   0,   1,   0,   0,   0,  -2,   0,  46,   5,  80},
    { -10, -16, -12, -13,  99,  -3,   1,   0,  -2,   0,   1, -37,  18,  -1,   0,   1},
    {  60,  17,  -6, -68, 105,  -1,   0,   0,   2,   0,  -1,   0,   3,  -3,   1,  -1},
    {  87,  65,  48,  39,  40,   1,   0,   0,   0,   0,   1,   0,   0, -93, -30,-107},
  };
  static constexpr int biases[neurons] = {
       -25545,   -23610,    11336,   -23570,    11117,    -3196,    -4988,   -29746,
        -4353,    15387,    -1807,    32600,    13727,     3892,   -31478,     6772,
         -401,     5078,     -774,   -13694,    18076,    62661,     1749,    36954,
        28285,    33908,   -46870,   -26548,      979,    -1385,    -9588,    -6054,
  };
  static constexpr int shifts[neurons] = {
      7,  6,  7,  8,  7,  7,  7,  8,  8,  8,  7,  7,  8,  6,  7,  6,
      7,  7,  8,  7,  7,  8,  7,  8,  7,  8,  8,  7,  7,  6,  7,  7,
  };
};

struct layer1 {
  static constexpr int words = 8, neurons = 32;
  static constexpr int bound = 281919;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {   8, -17,  -1,   2,   0,   0,   0,  -3,  -2,  -1,   0,  -2, -17,   4,   0,   2,
      -17,  -2, -40, -12,  64,   3,   0,   0,   0,   0,  -1,   0,   0, -17, -10,   1},
    { -10,   0,  -2, -17,   1,   2,   0,  10,  -7, -19,  -8,  71, -11, -14,  48,  -6,
        0, -63,  16,   7,   1,   0,   0,   8,  -3,  -1, -25,  -8,  -3,  11,   9,  -1},
    {   0,   1,   0,  29,  -2,   5,  -3,   1,  12,  13,   1,  23,  51, -66,  55,  -1,
       -2, -20,  46,  -1,   0, -11,  -3,  -1,  -3,   0,-113,   0,   4,  -5, -10,   3},
    {  66,  91,   0,   0,  -1,   1,   1,   0,   3,  -1,   0,  -5,  20,   2,   2, -42,
      125,  -5,  58,  -6, -30,  -4,   0,   2,   0, -45,   0,   0,   1,  13,   9,   0},
    {   2,   1,  96,  -3, -22,  16, -52,   1,  -3,   0,   1,  -9,  11,  -3,   5, -25,
       -2, -10,   2,   0,  -1,  -3,  16,   1,  45,   0,   3,   0,  38,  15,  12,  69},
    {  -1,   0,  -2,   2,   0,  13,   3, -31, -93,   2,  48,  -9,  39,  -7,  -2,  20,
        0,  -7,  70,   2,   1,  32,  10, -39,   0,  -1,   1,  32,  10,  -5,  -6,   6},
    {  -1,  -1,  21,  -7,   2,   4,   7,   0, -32, -12,  -2,  11,  18,   1,  12,  -3,
       -3,   4,  -3,  -2,  -2,  -4,  22,   2,  79,  -1,  -1,  -1, -19,  -2,   1,  23},
    {  20,  -6,  -9,  13, -18, -31, -12, -17, -40,  13,  15, -15, -44, -10,  23, -27,
       10,  -7, -16,  33,  12, -24,  30,  -8, -82,  -6, -23,  21, -76,   8, -14,  30},
    { -18,  -3,   0,  21,  -1,  21,  -5,   4,  45,  31,  -1,   7, -31,  17, -39, -27,
        1,  20, 109,   5,   1,   6,  -8,  -3,  -8,  -2,  12,   2,   0, -28,  24,   4},
    {  20, -13,   9, -24,   9, -33,  18,  79, -69, -30, -49,   8, 102, -15,  32,  56,
      -10, -19, 121, -13,  12,  45,  17,  72,  22,  25, -12, -53, -10,  79,   0, -20},
    {   7,   1,   1,  11,  -2,   5,   1, 106,  63,  -1,-121,  11,  -4,  -5,  -2,  67,
       -2,  12, 116,  -2,  -3, -55,   2,  37,   0,   0,  -3, -63,   2,  40,  34,   0},
    {  -5,  -4,   4, -45,   5,   3,   8,-100,  70, -70,  79, -11,  28, -34, 109,  72,
        2, -27,  33,   6,   9,  28,  16, -92,  15,   6,   3,  94,   5, -21,  50,  -8},
    {   0,   0,   0,  20,   1,   1,   1,   4,  -2,  56,   1, -13,  21,   0, -71,  -2,
        0, -34,  34,   1,  -1,  -4,   0,   1,   0,   0, -36,   2,   2,  10,  31,  -1},
    {  57, -15,   0,   1,  -1,   8,  -1,  -5, -74,   2,   2,   5, -10,  -4,   2,  -1,
      -25,   5,  48,  97, -21,   2,   4,   2,   1, -12,   2,   1,   4,  10,  -4,   0},
    {  -5,   1,  33,  10,  11, -62,  53,   2,  22,  -2,   2,   3,  27,   6,  -5,  34,
       -4,   7, -35,   0,  -2,  -6, 123,   2, -25,  -3,  -3,  -1,  76,   3,  33,  25},
    { -26,   8,  -2,  -8,  -1,   3,   1,   1,  30,   4,  -2,  26, -31,  -7,   6,  32,
      -92,  25,  -5, -14,  16,   7,   2,  -1,   2,  28,   5,  -1,  -3, -98,  -7,  -2},
    {   3,  -1,   6,   7,  -1, -27,   3,  -8,   0,   3,   8,  -9, -42,   6,  -6,  21,
        1, -11,  64,   1,  -1, -36,  14, -17,  43,   1,  -3,   4, -17,   8,  14,  11},
    {   1,   0,   0,  13,   0,  -1,   1,   0, -10,  -1,   1, -28,  20,  51,  40,  -6,
        0,  19,   1,  -1,   0,  -4,  -1,  -1,  -1,   0, -68,  -1,   1,  32,  -4,   1},
    {  17,  -2,   2,  39,  -2,  -5,   2, -69,  35,  56,  51,  62, 110,  45, -43,  25,
       -6, -50, -25, -18,  -2,  26,   9, -55,  12,   0,  -8,  54,  10, -55, -28,   9},
    {  43,  20,  -1,  -1,   0,  -1,  -2,   1,   1,  -2,  -1,   2, -16,  -3,  -3,   7,
       23,   0, -76,   8,  16,   5,  -1,  -1,   0, -63,  -5,   0,   0, -30,  -4,   1},
    {  -9,   0,   6,   8,   7,   0,  13,  15,  12,   4, -64,   8, -64,  -5,  45, -12,
        0,   5,-121,  21,   4, -21,   7,   2,   0,  -2,  -2,  29, -14,  33, -11,  -2},
    {   6,  -1,   1,   5,  -4, -17,  -3, -33, -47,   0, -36, -19,  41,  -2,   0,  17,
        2, -18, 111,  -1,   0,  53, -11,  20,  -1,   0,   3,  21,  -4,  41,  51,  -2},
    {   1,   0,   1, -12,  -1,  -3,  -1,   0, -15,  93,  -1,  16, -63, -67,   8,  16,
        0, -33, -32,  -1,   1,  15,  -1,  -2,   1,   0,  45,   0,  -1,  69,  22,   1},
    { -41,  24,   1,   3,  -2,   4,  -3,  -3, -45,   1,   3,   4,  28,   1,   1,  35,
        3,   6,   7,  12,  69,  -8,   1,   3,  -1, -25,   2,   2,   4,  12,   8,  -1},
    {   0,   0,   5,  -3,  -4,  -3,  46,  -2, -34,   2,  -2,   0,  -8,  -2,  13,   2,
        0,  -1, -71,   4,   0,   2,   7,   1,   1,   0,   7,   5,  -2,   3,  -3, -12},
    {   4,  -1,   0,  -3,   1,   7,   2,   0,  -4,  -3,  -1,   2,  -1,  -1,   1,   6,
        0,  -2,   4,  -3,   2,-123,  -3, -13,  -4,   0,   1,  -4,   2,  -3,  -4,  -5},
    {  -3,   1, 101,   3, -29,  31,  99,  -1,  89,   7,   9, -19,  54, -21,   6,  81,
        0, -19,  46,   0,   1, -14, -70,   6,  41,   2,  12,   5, -61,  36,  43,  59},
    {   8,   1, -27,   3, -33,  68, -89,   1,   3, -12,   3,  10,  89,   0,   6,  20,
       -2,  14,   4,  -7,  -2, -21, -85,   4, -40,   0, -12,  -2,   5, -18, -14, 119},
    {   4,   0, -18,   2, -14, -23,  80,  -1,   5,   3,   1,  -2,   1,  -3,  -1,  10,
        0,   1,  13,  -1,  -3,   0,  30,   1,  23,   1,  -3,  -1,  55,  26,   4,  -5},
    {  27, -72,  -5,   1,  -4,   0,  -3,  -8,   9,   1,   5,  -8,   9,   2,  -4, -46,
       10,  -7, -13,  13,  99, -11,  -4,  -4,  -5, 127,  -1,   4,   8,   4,   2,   5},
    {   1,   0,   0,   3,   7,   1,   1,  -4,   2,   1,   0,  11, -41,   6,   1,  67,
        2,  12, -54,  -2,   0,   8,   5,  -4,  -1,   2,  -1,   0,  -8, -38, -50,   1},
    {   9,   3,  18, -15,   5,  31,  18,  -2,-109,  -2,  -2,   8, -37,   4,   5, -59,
       -1,   0, -62,  -6,   8,   7,  74,   1, -69,   0,   5,  -5,  97,   7, -46,   3},
  };
  static constexpr int biases[neurons] = {
         5283,    17094,     -912,     3195,   -10113,   -24740,    -2994,    -5116,
         1316,    -2439,    -9967,     4301,      792,    -2033,     2301,    -3969,
        16144,    -4000,     6336,    -5645,     4818,   -14004,     6143,   -11725,
           92,    32666,   -30656,     9610,    -1051,    17979,     7274,    19639,
  };
  static constexpr int shifts[neurons] = {
      6,  7,  7,  8,  7,  7,  7,  7,  7,  8,  8,  8,  7,  7,  8,  7,
      7,  6,  8,  6,  6,  8,  7,  6,  6,  7,  8,  8,  7,  8,  7,  8,
  };
};

struct layer2 {
  static constexpr int words = 8, neurons = 32;
  static constexpr int bound = 335178;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {   0,   2,   0,  -2,  -4,-100,  -8,  13, -23, -22,  -2, -14,   1, -16,   7,   1,
        3,   0,  -2,   9,  -1, -88,   7,  -1,  47,  -9,  52,  -2, -39,   4,   4,  -8},
    {   0, -11,  -3,   0,   0,   4,   0,   5,   1, -12,   5,  -9,  71,   1,   1,  -1,
        0,   7,  -1,  -4,  -2,   3,  12,   1,   4,  -4,   1,  -3,   1,   3,  10,  -3},
    { -33,  -8,   1,  14, -29, -51,  18,  -9,  13,   7, -37,  22,  -1,  22,  40, -38,
      -27,  -3,  12,  82,  11,  41,   3, -16, -61,  27,  -5, -35,  53,   6,  37, -20},
    {  -5,   7,  -1,   1,   9, -17, -81,  -1,  25,  19, -18,  19,  -5,   1, -26,   4,
      -63,   1,   2,  -4,  -1,   4,  -4,  -3,-112,  32, -34,  15,  73,  -3,  15,  -7},
    {  -6, -17,  22,   1,  -2,  24,  -7,  -1,  -7,  22, -29,  54,  99,   6,  -7,  -6,
       25, -41, -87,   2, -82,  23,-116,   5,  -6, -17,   0,   8,   2,   2, -66,  10},
    {   1,  -1,   2,   0,   6,  -2,  -5,   5, -15,  -2,  -2,  -8,  -2,  -1,  14,  -3,
       26,  -1,  -1,   0,   2,  -1,   0,  -2,  44, -11,  -6, -14, -80,   1,  -9,   3},
    {   2,  -4,   2,   7,   0,  44, -47,  -7,  94, 106,  54,  57,   1,  -6, -15, -12,
       77,   4,  -1,  -8,-122,  13,  -5,   5, -17,  11,   7,  28,  11, -20,   1,  18},
    { -16,   8,  -1,   1,  -2,  14,   5, -15,  -3, -29,  -5, -13,  -7,  76,   9,  39,
       -9,   1,  -7,  62,   4, -56,   5,  77,   4,  -8,  -2,  -2,   1, -31,  20,  -9},
    {  -2,   0,   2,   1, -44, -12,  28,   3,  11,  -4, -10,   0,   1,  -1,   6,   3,
       -7,   0,  -3,   1,  -1,   0,   1,   1, -72,   1,  67,   4,  -3,   2,  -2,  16},
    {   3, -11,   7,   5, -65,   4, 107,   2,  38,  25,   4,   8,   5,   2, -61,  -3,
       43,   0,   0, -16, -17,   3,  -2,   1,   8,  -8,  63, -15, -16,  -3,-115,  97},
    {   1,   3,   2,  -1,  13,  -2,   9,   0,  14, -10,  -1,  -2,  -2,   0,  -6,   3,
        1,  -1,  -4,   2,   0,   9,  -1,   1,-127,  -4,  34,  20,  13,   0,  25,   8},
    {  -5, -11,  -7,   9,  31, -55, -78,   3,  -5, -33, -26,  21, -20, -16,  16,  10,
       -2,   8,  -4,  14,  13,  63,   2,  11,  53, -14,  23,  36,   8,   4,  31,  21},
    {   0, -15,   0,  -2,  -2, -90,  10,  -5,   5,  -8, -67,  39,   5,   1,   3,  -2,
      -17,   1,  29,  -1,  21, 115,   3,   2,  -6,  -7,   1,  -7,  -3,  -1,  -6, -12},
    {   4,  19, -46,   9,  40, -34, -18,  -6,  14, -15, -12, -18, -45, -10, -10,   6,
       15,  31,  44, -26,   8,  21,  70,   3,  33,  -1,  32,  21, -26,  22, -21, -30},
    {  20,  12,   1,  21,   0,   3,  -4,  15,  23, -12,  -2,   6,   2,  -3,   1, -72,
        9,  -1, -20,  59,  -3,   0,  -3,  -8, -16,  -9,  -1,  -2,   2, -24, -74,   1},
    { -32,  14,   1, -15,   4, -15,   6,   3,  60,   5,  -7,  15,  -4, 100,  13, -32,
      -14,  -1, -19,  66,  -3, -29,  -7,   8,  -8,   2,  -3,  -9,   7,  91,  -5, -19},
    { -29,  -6,  -8, -51,  15,  20,  -4,  -8,  13,  30,  -6,  -8,  -7,  91,   9, -70,
      -21,   4,   8,  29,  -4, -15,  14, -63,   8,  24,   2,  14,  -2,  23, -13,  -2},
    {  -1,   2,   3,  -6,   2, -60,  -6,   6,   8, -16,   1,  11,   4,   1,   9,  -1,
       29,  -1,  -7,   3,  17,  39,  -2,   1,   4,  99,  -1,   0,  -4,  -4,   7,  -2},
    { -21,   7,   0, -91,   0,  -1,  -5,   0,  40,  21,  -1,  18,   3,   5,   3, -15,
       10,   1, -13,  53,  -5,   3,  -1,  39,   0,   0,   0,   0,   0,  46,   3,  -2},
    {  -1,  -5,   3,   4,  -1,   4,  14, -12,  19,  13,   6,   8,   0,   0, -24,  -5,
      -19,   2,   6,  -4,  -2,   4,  -5,  -1, -80,  13, -81, -31, -19,   1, -34,   4},
    { -16,   4,  -8,  71,   5,  18,  11,  -1,  19,   5,  -8, -13, -10, -53,  10,  38,
      -20,   6,   2, 121,  -3, -20,  13,  56,  -7,   8,  -4,  -1,   3, -41, -21,  -8},
    {  25,  -2, -21,  11, -33, -27,   3,  13,  30,  15,  -5,   5, -12, -17,  19,  41,
      -14,  14,  30,-100,  -1,   4,  38,  18, -27,  27, -27, -19,  22,  16, -45,  10},
    {   3,  67,  27,   0,  -1, -51,  -7,   8, -22,  -8, -11,  13,  39,  -2,  -5,   9,
        4, -27,  46,  -2,   9,  29, -29,   4, -15,   2,   9,   6,   9,   2,   0,  -4},
    {  17,   3,   1,   3,  -7,  17,  17,  -2,  12,   3,  -3,  -6,  -6,  -6,   8,  32,
      -11,   0,  -8, -71,   1,  -8,  -1,  17, -29,   2,  -2, -18,  25,  24,   8,   0},
    { -18,  99, -29,   4,  11, 112, -19, -12,  20,  20,  45, -63,  23,  12,  15, -21,
      -33,  11,  45,  63, -23, -68,  80,  -6,  30,  22, -10,  -2,  12, -17,  34,  40},
    {  14,   1,  27,  29, 117, -16, -52,   7,  -4,  42, -57,   1,  10,  -6,  44,  41,
      -75, -34,  -6, -68,  -6, -61, -41,  18,  92,  34,  86,  69, -55,  25,  33, -94},
    {   9,  19,  -4, -13, -39, -32, -35,  -1,  53,  83, -43,  44,  -8,  -3,  46, -10,
      -35,  -1,  54,  -7,   4,  32,   4, -12,  -8,   7, -41,  -4,  31, -27, -69,  29},
    {   1,   0,   1,   3,  -1,  99,   1,   3,  20,  44, -46,  -7,   1,   2,   0,  -1,
       -5,   0,  -6,   3,  -7,  20,  -1,  -1,  -7, -19,  -2,   6,   0,  -6, -89,   4},
    {  -2,  -3,   1,   5,  -8,   0,  24,   4,  19,  15,   3,   8,   2,   1,  -7,   1,
        8,   0,   2,  -2,   5,   4,   1,   0, -67,   3,  11,  19,  -3,   1, -56, -25},
    {  -2,  29,  38,   2,  -1,   2,  -5,  -8,  -7,  14,  -9,  18, 100,  -7,  -8,  -1,
       17, -21, -28,  -4,   0,  -7, -13,   1,   7,  -3,  -9,   5,  -6,   2, -32,  12},
    {  -2,  -2,  35,   3,   0,   8,  -4,  -9,  27,  -9,   4, -29,  14,   1,   0,   0,
       12, -13,  31,  -3, -51,   7,  81,   0, -12,  -4,   0, -10,   0,   6, -65,  -1},
    { -29,  -2,   0, -49,  -1,   5,   1,  -8,  15,  23,   5,   9,   1, -10,   3,  18,
       -1,   0,   1, -15,   1,   2,   0,  37,   1,   5,   2,   1,  -2,  90,  17,  -2},
  };
  static constexpr int biases[neurons] = {
         6084,     2535,     5625,     -275,     6030,     6483,   -15284,     5630,
        -1926,   -16085,    -3385,    12598,     5678,    11102,     -585,    -3023,
         7351,      473,    -6717,     2167,     8581,     7916,       51,     2399,
         4290,    12603,    10465,      526,    -7870,      125,    -3388,    -9185,
  };
  static constexpr int shifts[neurons] = {
      6,  6,  7,  7,  8,  6,  8,  7,  6,  7,  6,  7,  6,  7,  7,  8,
      7,  7,  7,  6,  7,  7,  7,  6,  8,  8,  8,  7,  6,  7,  7,  7,
  };
};

struct layer3 {
  static constexpr int words = 8, neurons = 12;
  static constexpr int bound = 113255;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {   2,   1,  -1,   4,   2,   1, 127,  -4,   2,   2,   5, -12,   0,   7,   0,   2,
       30,   3,   1,   0,  27,  29,   2, -11, -40,  19,  37,   4,  -1,  15,  -1,  -2},
    {  -8,  -1,  -8,  -7,  -3,  -1,-127,   2,  -3,  -3,   5,  11,  -7,  -1,   0,  -2,
       -9,  -3,  -2,  -1,  -7, -14,   7,   7,   6, -32, -18,   1,   3,  -4,   0,   3},
    {   2,   2,  -1,   4,   2,   2, 127,  -5,   3,   1,   6, -12,  -1,   7,  -1,   1,
       30,   3,   2,   1,  27,  29,   3, -11, -41,  19,  38,   5,  -1,  13,   0,  -2},
    {  -6,   0,  -7,  -7,  -6,  -1,-127,   2,  -5,  -2,   6,  11,  -9,  -1,   1,  -1,
      -10,  -4,  -2,  -1,  -8, -11,   8,   4,   4, -32, -18,   3,   4,  -4,  -2,   4},
    {   0,   0,  -6,   0,   0,   0,   7,  11,   1,  -1,   1,  -4,   1,   1, -24,  10,
       16,  -1,  85,   2, -25,   7,   1,   7,  -4,   3,   3,   1,   0,   0,   0, 127},
    {   0,   0,  -4,   0,   1,   0,  -4, -15,   0,   0,   0,   2,   0,   0,  25, -14,
      -14,   1,-127,   0,  11,   4,   0,   4,   0,   3,  -1,  -1,   0,   0,   0, -46},
    {   1,   0,  -1,   1,   2,   0,  -5,  -1,   0,   2,   1,   4,  24,   1,   0,  -1,
        0, -40,   0,   0,   0,  -4,   1,  -1,  -4,   2,  11, 127,   0,   0,   1,   1},
    {  -1,   1,  -3,   1,  -2,   0,  18,  -1,   0,  -2,   0,  -7, -18,  -4,   1,   1,
        2,   4,   0,   1,   2,   0,  -4,   2,   7,   1,  -3,-127,   0,  -1,  -1,   0},
    {   0,  37,  -2,   0, -15,  -1,   3,  -1,  -1,   2,   0, -21,   4,   8,   2,   0,
        1,   2,   0,  -1,   2,   2,  65,  -2,  42,   8,  13,   3,   0,  37, 127,   2},
    {   1, -45,   1,   1,  39,   1,  -4,   0,   0,  -1,  -1,   5,  -3,  21,   0,   0,
        1,  -2,   0,   0,   1,   9, -33,  -2,  -3, -12,   0,  -4,   1, -43,-127,  -1},
    {  -3,   1, -17,   7,   0, -11,  10,   2,  11, 127,  15, -33,   9,  24,   2,   0,
       -1,   0,   1,   9,   2, -17,   2, -10, -15,  15, -24,   3,  18,  -1,   0,   1},
    {  10,  -1,  14,   9,  -2,  12,  -6,   1, -12,-127, -15,  -5,  -1, -12,   0,  -1,
       -4,  -2,   1, -12,  -1,   9,   0,   8,   2, -19,   4,  -2, -18,  -2,   0,  -1},
  };
  static constexpr int biases[neurons] = {
        -3051,    -7803,    -3064,    -7554,     -100,    -7637,     4273,    -3689,
       -10235,    -7337,    12132,   -10799,
  };
};

// What one unit of each output's accumulator is worth.
struct scaling {
  float scales[outputs] = {
    8.4169136e-5f, 8.8313725e-5f, 8.4095605e-5f, 8.832449e-5f,
    0.00012776801f, 0.0001399491f, 0.00018067769f, 0.0002118079f,
    0.000111549925f, 0.00011893038f, 0.00012393463f, 0.00012637983f,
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

#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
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
  unsigned codes1[layer1::words];
  activate<layer0>(codes0, codes1);
  unsigned codes2[layer2::words];
  activate<layer1>(codes1, codes2);
  unsigned codes3[layer3::words];
  activate<layer2>(codes2, codes3);
  accumulate<layer3, false>(codes3, sums);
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

using per_warp = tensor_cores<layer0, layer1, layer2, layer3>;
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

constexpr int input_codes = 16;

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

// The network alone on tensor cores, as in its ONNX graph: 16 codes in and 12 outputs out for
// each row, row after row. Both arrays must be aligned to 16 bytes. Launch any one-dimensional grid
// of whole warps.
template <int = 0>
__global__ void network_batch(const unsigned char* __restrict__ codes, float* __restrict__ outputs, size_t rows) {
  detail::batch<detail::per_warp>(codes, outputs, rows);
}
#endif

namespace detail {

// Each input climbs from code 0 to code 255 over an interval of one feature.
GAINSMITH_FUNCTION void encode(const float (&feature)[5], unsigned (&codes)[input_words]) {
  const int levels[4 * input_words] = {
      truncate(fused(feature[0], 732.05743f, 0.5f)),
      truncate(fused(feature[0], 1159.091f, -403.25f)),
      truncate(fused(feature[0], 1987.013f, -1128.7858f)),
      truncate(fused(feature[0], 2781.818f, -1937.5f)),
      truncate(fused(feature[0], 2781.818f, -2192.5f)),
      truncate(fused(feature[1], 231.81818f, 232.31818f)),
      truncate(fused(feature[1], 566.6667f, -56.166668f)),
      truncate(fused(feature[1], 566.6667f, -311.16666f)),
      truncate(fused(feature[2], 300.0f, 300.5f)),
      truncate(fused(feature[2], 850.0f, 128.0f)),
      truncate(fused(feature[2], 300.0f, -44.5f)),
      truncate(fused(feature[3], 188.88889f, 189.38889f)),
      truncate(fused(feature[3], 392.30768f, -136.8077f)),
      truncate(fused(feature[4], 268.42105f, 268.92105f)),
      truncate(fused(feature[4], 850.0f, 43.0f)),
      truncate(fused(feature[4], 340.0f, -84.5f)),
  };
  pack(levels, codes);
}

// The residual encoding. K = E + B S^-1, where E is the 6x2 identity and B is P H^T with its top
// block replaced by -V. With s_j = sqrt(S_jj), rho = S_10 / (s_0 s_1) and b_ij = B_ij / s_j, all
// that is left to invert is [[1, rho], [rho, 1]], and the network does that.

// The trained domain: limits on |rho|, and on the factors by which a squared error of the network
// enters the squared error of K and the relative growth of a filtered variance.
constexpr float max_rho = 0.88f;
constexpr float max_amplification = 385.0f;
constexpr float max_magnification = 500.0f;

// A float holds K_jj to 1e-7 only, which must be small beside both sqrt(P/V) and sqrt(V/P).
GAINSMITH_FUNCTION bool comparable(float p, float v) {
  return v > 1e-20f && v < 1e20f && p <= 1e10f * v && v <= 1e6f * p;
}

// The network's gain for H = [I 0] and v = (V_00, V_10, V_11). False outside the trained domain,
// or if the caller has found the update not to be `inside`.
template <class Engine, class T>
GAINSMITH_FUNCTION bool approximate(bool inside, const T (&P)[6][6], const float (&v)[3], float (&K)[6][2]) {
  const float p00 = single(P[0][0]), p11 = single(P[1][1]);
  inside &= comparable(p00, v[0]);
  inside &= comparable(p11, v[2]);
  if (!Engine::any(inside)) return false;
  const float r[2] = {reciprocal(root(p00 + v[0])), reciprocal(root(p11 + v[2]))};
  const float rho = product(product(sum(single(P[1][0]), v[1]), r[0]), r[1]), size = magnitude(rho);

  float b[6][2], squares = 0;
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      b[i][j] = product(i < 2 ? negative(v[i + j]) : single(P[i][j]), r[j]);
      squares = fused(b[i][j], b[i][j], squares);
    }
  }
  const float amplification = product(product(product(rho, rho), squares), fused(r[0], r[0], r[1] * r[1]));
  inside &= size <= max_rho && amplification <= max_amplification;
  if (!Engine::any(inside)) return false;

  // Signs and the order of the axes fold each lower row of b into (1, t).
  float feature[5] = {size}, larger[6], smaller[6];
  bool swapped[6];
  GAINSMITH_UNROLL
  for (int i = 2; i < 6; ++i) {
    swapped[i] = !at_most(magnitude(b[i][1]), magnitude(b[i][0]));
    larger[i] = swapped[i] ? b[i][1] : b[i][0];
    smaller[i] = swapped[i] ? b[i][0] : b[i][1];
    const float t = product(smaller[i], reciprocal(maximum(magnitude(larger[i]), 1e-30f)));
    feature[i - 1] = at_most(0.0f, larger[i]) == at_most(0.0f, rho) ? t : -t;
  }

  unsigned codes[input_words];
  float y[outputs];
  encode(feature, codes);
  infer<Engine>(codes, y);

  // The first four outputs belong to the rows (1, 0) and (0, 1), of which the top rows are sums.
  GAINSMITH_UNROLL
  for (int i = 0; i < 2; ++i) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      const float k = fused(product(b[i][1 - j], rho), y[3 - 2 * j], fused(product(b[i][j], size), y[2 * j], b[i][j]));
      K[i][j] = i == j ? fused(k, r[j], 1.0f) : product(k, r[j]);
    }
  }
  GAINSMITH_UNROLL
  for (int i = 2; i < 6; ++i) {
    const float lever = product(larger[i], rho);
    const float along = fused(product(larger[i], size), y[2 * i], larger[i]);
    const float across = fused(lever, y[2 * i + 1], smaller[i]);
    const float k0 = swapped[i] ? across : along, k1 = swapped[i] ? along : across;
    K[i][0] = product(k0, r[0]);
    K[i][1] = product(k1, r[1]);
    // The filtered variance by Joseph's form, which needs no inverse.
    float filtered = fused(k0, fused(b[i][0], -2.0f, fused(rho, k1, k0)), single(P[i][i]));
    filtered = fused(k1, fused(b[i][1], -2.0f, fused(rho, k0, k1)), filtered);
    inside &= at_most(product(lever, lever), product(max_magnification, filtered));
  }
  return inside;
}

// row[index], without the run-time index that would move the caller's matrix out of registers.
template <class T>
GAINSMITH_FUNCTION T pick(const T (&row)[6], int index) {
  T value = row[0];
  GAINSMITH_UNROLL
  for (int k = 1; k < 6; ++k) value = index == k ? row[k] : value;
  return value;
}

template <class T>
GAINSMITH_FUNCTION T signed_by(int sign, T value) {
  return sign < 0 ? negative(value) : value;
}

GAINSMITH_FUNCTION bool is_row(int index, int sign) {
  return index >= 0 && index < 6 && (sign == 1 || sign == -1);
}

// The closed form, by the LDL^T factors of S, which cannot overflow as its determinant can.
template <class T>
GAINSMITH_FUNCTION status exact(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  const bool two = h.dim == 2;
  T first[6], second[6];  // The columns of P H^T.
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    first[i] = signed_by(h.sign[0], pick(P[i], h.index[0]));
    second[i] = two ? signed_by(h.sign[1], pick(P[i], h.index[1])) : T(0);
  }
  // A one-dimensional hit is solved as if it had a second coordinate that tells nothing.
  const T p00 = signed_by(h.sign[0], pick(first, h.index[0])), v00 = V[0][0];
  const T p10 = two ? signed_by(h.sign[1], pick(first, h.index[1])) : T(0), v10 = two ? V[1][0] : T(0);
  const T p11 = two ? signed_by(h.sign[1], pick(second, h.index[1])) : T(0), v11 = two ? V[1][1] : T(1);
  const T s00 = p00 + v00, inverse0 = T(1) / s00, slope = (p10 + v10) * inverse0;
  const T rest = p11 + v11 - slope * (p10 + v10), inverse1 = T(1) / rest;

  T finite = T(0) * s00 + T(0) * rest;  // Stays zero unless a number is NaN or infinite.
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    // A measured parameter's row is also +-(I - V S^-1), which keeps its digits where P >> V.
    const int e0 = i == h.index[0] && p00 > v00 ? h.sign[0] : 0;
    const int e1 = two && i == h.index[1] && p11 > v11 ? h.sign[1] : 0;
    const T b0 = e0 ? signed_by(-e0, v00) : e1 ? signed_by(-e1, v10) : first[i];
    const T b1 = e0 ? signed_by(-e0, v10) : e1 ? signed_by(-e1, v11) : second[i];
    const T k1 = (b1 - slope * b0) * inverse1;
    K[i][0] = T(e0) + (b0 * inverse0 - slope * k1);
    K[i][1] = T(e1) + k1;
    finite += T(0) * K[i][0] + T(0) * K[i][1];
  }
  const bool projects = is_row(h.index[0], h.sign[0]) &&
                        (two ? is_row(h.index[1], h.sign[1]) && h.index[0] != h.index[1] : h.dim == 1);
  const bool variances = at_most(T(0), p00) && at_most(T(0), p11) && at_most(T(0), v00) && at_most(T(0), v11);
  if (projects && finite == 0 && variances && s00 > 0 && rest > 0) return status::exact;
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) K[i][0] = K[i][1] = T(0);
  return status::invalid;
}

template <class Engine, class T>
GAINSMITH_FUNCTION status gain_on(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  // The network knows H = [I 0]. Swapped and negated axes are undone in V, and redone in K.
  const bool swapped = h.index[0] == 1;
  const bool is_local = h.dim == 2 && h.index[0] == (swapped ? 1 : 0) && h.index[1] == (swapped ? 0 : 1) &&
                        is_row(0, h.sign[0]) && is_row(0, h.sign[1]);
  if (Engine::any(is_local)) {
    const int sign = h.sign[0] == h.sign[1] ? 1 : -1;
    const float v00 = single(V[0][0]), v10 = signed_by(sign, single(V[1][0])), v11 = single(V[1][1]);
    const float v[3] = {swapped ? v11 : v00, v10, swapped ? v00 : v11};
    float local[6][2];
    if (approximate<Engine>(is_local, P, v, local)) {
      GAINSMITH_UNROLL
      for (int i = 0; i < 6; ++i) {
        K[i][0] = convert<T>(signed_by(h.sign[0], swapped ? local[i][1] : local[i][0]));
        K[i][1] = convert<T>(signed_by(h.sign[1], swapped ? local[i][0] : local[i][1]));
      }
      return status::network;
    }
  }
  return exact(P, h, V, K);
}

}  // namespace detail

// K = P H^T (H P H^T + V)^-1, for T = float or double. Matrices are indexed [row][column].
// A one-dimensional hit reads V[0][0] alone, and gets a zero second column.
template <class T>
[[nodiscard]] GAINSMITH_FUNCTION status gain(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  return detail::gain_on<detail::per_thread>(P, h, V, K);
}

// The same for H = [I 0].
template <class T>
[[nodiscard]] GAINSMITH_FUNCTION status gain(const T (&P)[6][6], const T (&V)[2][2], T (&K)[6][2]) {
  return gain(P, projection{2, {0, 1}, {1, 1}}, V, K);
}

#ifdef __CUDACC__
// The same bits as gain(), from tensor cores. All 32 threads of a warp must call it together, each
// with an update of its own. A thread that has none can pass zeros.
template <class T>
[[nodiscard]] __device__ __forceinline__ status warp_gain(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  return detail::gain_on<detail::per_warp>(P, h, V, K);
}

// The same for H = [I 0].
template <class T>
[[nodiscard]] __device__ __forceinline__ status warp_gain(const T (&P)[6][6], const T (&V)[2][2], T (&K)[6][2]) {
  return warp_gain(P, projection{2, {0, 1}, {1, 1}}, V, K);
}
#endif

}  // namespace model_4acd67ea9da1f6b9
}  // namespace kalman_gain

#undef GAINSMITH_DOT
#undef GAINSMITH_FUNCTION
#undef GAINSMITH_UNROLL

#endif
