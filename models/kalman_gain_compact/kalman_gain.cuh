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
// Network:  8 -> 12 -> 1, compact encoding, 27 dp4a
// Accuracy: MSE 2.39e-8 on its test tracks, of whose updates 0.013% take the closed form
//
// Parameters are (loc0, loc1, phi, theta, q/p, t) in mm, rad, e/GeV and mm. P and V are read from
// their lower triangles. On the host, -ffast-math removes the checks for NaN.

#ifndef GAINSMITH_D1683EAB1B78_kalman_gain
#define GAINSMITH_D1683EAB1B78_kalman_gain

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
inline namespace model_d1683eab1b7815e1 {

// The SHA-256 of the model file.
inline constexpr char model_sha256[] = "d1683eab1b7815e1df7c6680d08153a55efee342da916949bfdbc4bc1b28874a";
// The public functions. Those after the first two need CUDA.
inline constexpr char offers[] = "gain weight warp_gain network_batch";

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

constexpr int input_words = 2;
constexpr int outputs = 1;

// clang-format off
struct layer0 {
  static constexpr int words = 2, neurons = 12;
  static constexpr int bound = 141356;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {  -3,   0,  -2,  -2, -72,  -9, -27,  -8},
    {  39, -18,   7,  28,  61,  89,  78,  13},
    { -32,  19, -10,  21, -20, -59,  97,  94},
    {  18, -13,   7, -64, -31,  -3,  17,  47},
    { -79,  33,  38,  20,  11,  28,  31,  47},
    { -83, -54, -87, -28, -15,  11,  -3,  -7},
    { -30, -38, -37, -52,  25, -74,  54, -53},
    { -30, -37, -37, -52,-110,  10,  89, -61},
    { -12,   6, -25,  36, -36,  52,  14,  78},
    {  10, -13,  -6,  17,  15,  10,  32,  66},
    {  10,  69, -20,  17,  11, -14,  17,  20},
    {  59,   6,  22,  -4,  11, -16, -49, 103},
  };
  static constexpr int biases[neurons] = {
         1339,   -10361,     4660,    -3760,     -223,    65329,    32980,    32726,
         3728,     -775,   -20048,   -20683,
  };
  static constexpr int shifts[neurons] = {
      5,  8,  7,  4,  7,  8,  7,  7,  7,  7,  5,  6,
  };
};

struct layer1 {
  static constexpr int words = 3, neurons = 1;
  static constexpr int bound = 159253;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {  -2, 127,  15,   2,  77, -40, -35, -34,  16,  28,  17,  11},
  };
  static constexpr int biases[neurons] = {
        56233,
  };
};

// What one unit of each output's accumulator is worth.
struct scaling {
  float scales[outputs] = {
    3.4119734e-5f,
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
  accumulate<layer1, false>(codes1, sums);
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

using per_warp = tensor_cores<layer0, layer1>;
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

constexpr int input_codes = 8;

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

// The network alone on tensor cores, as in its ONNX graph: 8 codes in and 1 outputs out for
// each row, row after row. Both arrays must be aligned to 16 bytes. Launch any one-dimensional grid
// of whole warps.
template <int = 0>
__global__ void network_batch(const unsigned char* __restrict__ codes, float* __restrict__ outputs, size_t rows) {
  detail::batch<detail::per_warp>(codes, outputs, rows);
}
#endif

namespace detail {

// Each input climbs from code 0 to code 255 over an interval of one feature.
GAINSMITH_FUNCTION void encode(const float (&feature)[1], unsigned (&codes)[input_words]) {
  const int levels[4 * input_words] = {
      truncate(fused(feature[0], 1317.1488f, 0.5f)),
      truncate(fused(feature[0], 1915.8528f, -370.4091f)),
      truncate(fused(feature[0], 2341.598f, -764.5f)),
      truncate(fused(feature[0], 3010.6257f, -1310.9286f)),
      truncate(fused(feature[0], 3512.3967f, -1827.0f)),
      truncate(fused(feature[0], 3512.3967f, -2082.0f)),
      truncate(fused(feature[0], 4214.876f, -2804.5f)),
      truncate(fused(feature[0], 5268.595f, -3824.5f)),
  };
  pack(levels, codes);
}

// The compact encoding. K = E + B S^-1, where E is the 6x2 identity and B is P H^T with its top
// block replaced by -V. With rho^2 = S_10^2 / (S_00 S_11), S^-1 is the factor 1 + rho^2 y times a
// matrix that needs no inverse. The network reads rho^2 and gives y = 1 / (1 - rho^2), and no more.

// The trained domain: limits on rho^2, and on the factor by which a squared error of y enters the
// relative growth of a filtered variance.
constexpr float max_rho_squared = 0.7744f;
constexpr float max_magnification = 500.0f;

// A float holds K_jj to 1e-7 only, which must be small beside both sqrt(P/V) and sqrt(V/P).
GAINSMITH_FUNCTION bool comparable(float p, float v) {
  return v > 1e-20f && v < 1e20f && p <= 1e10f * v && v <= 1e6f * p;
}

// S = H P H^T + V, and W, which stands for its inverse. Each is held as its elements 00, 10 and 11.
struct innovation {
  float s[3], w[3], scale[2], rho_squared;

  // False outside the trained domain, or if the caller has found the update not to be `inside`.
  template <class Engine>
  GAINSMITH_FUNCTION bool weigh(bool inside, const float (&p)[3], const float (&v)[3]) {
    inside &= comparable(p[0], v[0]);
    inside &= comparable(p[2], v[2]);
    s[0] = sum(p[0], v[0]), s[1] = sum(p[1], v[1]), s[2] = sum(p[2], v[2]);
    scale[0] = reciprocal(s[0]), scale[1] = reciprocal(s[2]);
    const float slope = product(s[1], scale[0]);
    const float feature[1] = {rho_squared = product(slope, product(s[1], scale[1]))};
    inside &= at_most(rho_squared, max_rho_squared);

    unsigned codes[input_words];
    float y[outputs];
    encode(feature, codes);
    infer<Engine>(codes, y);
    const float factor = fused(rho_squared, y[0], 1.0f);
    w[0] = product(factor, scale[0]), w[2] = product(factor, scale[1]);
    w[1] = product(negative(slope), w[2]);
    return inside;
  }
};

// The network's gain for H = [I 0] and v = (V_00, V_10, V_11). False as above.
template <class Engine, class T>
GAINSMITH_FUNCTION bool approximate(bool inside, const T (&P)[6][6], const float (&v)[3], float (&K)[6][2]) {
  innovation n = {};
  inside = n.weigh<Engine>(inside, {single(P[0][0]), single(P[1][0]), single(P[1][1])}, v);
  const float lever = product(n.rho_squared, n.rho_squared);
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    const float b0 = i < 2 ? negative(v[i]) : single(P[i][0]), b1 = i < 2 ? negative(v[i + 1]) : single(P[i][1]);
    const float k0 = K[i][0] = fused(b0, n.w[0], fused(b1, n.w[1], i == 0 ? 1.0f : 0.0f));
    const float k1 = K[i][1] = fused(b0, n.w[1], fused(b1, n.w[2], i == 1 ? 1.0f : 0.0f));
    if (i < 2) continue;
    // The filtered variance by Joseph's form, which needs no inverse.
    const float variance = single(P[i][i]);
    const float first = fused(fused(k1, n.s[1], negative(b0)), 2.0f, product(k0, n.s[0]));
    const float filtered = fused(k1, fused(b1, -2.0f, product(k1, n.s[2])), fused(k0, first, variance));
    inside &= at_most(product(lever, variance), product(max_magnification, filtered)) && filtered <= 1e30f;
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

// The network's stand-in W for the inverse of S = H P H^T + V, for a filter that then takes K = P H^T W and
// chi^2 = r^T W r, and inverts nothing. Where this is false, W is to be computed exactly. That K is
// less exact than gain()'s where P >> V, so the domain ends sooner there.
[[nodiscard]] GAINSMITH_FUNCTION bool weight(projection h, const float (&HPH)[2][2], const float (&V)[2][2], float (&W)[2][2]) {
  using namespace detail;
  innovation n = {};
  bool inside = n.weigh<per_thread>(h.dim == 2, {HPH[0][0], HPH[1][0], HPH[1][1]}, {V[0][0], V[1][0], V[1][1]});
  const float left0 = product(V[0][0], n.scale[0]), left1 = product(V[1][1], n.scale[1]);
  const float shared = product(product(V[1][0], n.scale[0]), product(V[1][0], n.scale[1]));
  const float lever = product(n.rho_squared, n.rho_squared);
  inside &= at_most(lever, product(max_magnification, left0)) && at_most(lever, product(max_magnification, left1));
  W[0][0] = n.w[0], W[1][0] = W[0][1] = n.w[1], W[1][1] = n.w[2];
  return inside && at_most(sum(shared, shared), product(left0, left1));
}

}  // namespace model_d1683eab1b7815e1
}  // namespace kalman_gain

#undef GAINSMITH_DOT
#undef GAINSMITH_FUNCTION
#undef GAINSMITH_UNROLL

#endif
