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
// Network:  7 -> 7 -> 10 -> 5 -> 12, residual encoding, 73 dp4a
// Accuracy: MSE 6.37e-4 on its test tracks, of whose updates 0.000% take the closed form
//
// Parameters are (loc0, loc1, phi, theta, q/p, t) in mm, rad, e/GeV and mm. P and V are read from
// their lower triangles. On the host, -ffast-math removes the checks for NaN.

#ifndef GAINSMITH_C25B4A4AA7B7_kalman_gain
#define GAINSMITH_C25B4A4AA7B7_kalman_gain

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
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
#define GAINSMITH_UNROLL _Pragma("unroll")
#else
#define GAINSMITH_UNROLL
#endif

namespace kalman_gain {

// The SHA-256 of the model file.
inline constexpr char model_sha256[] = "c25b4a4aa7b7ae0e3f5a45073928d32d2adc7cf8d01247a5de4b3aa6ad66b1d2";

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
GAINSMITH_FUNCTION float fused(float a, float b, float c) { return std::fma(a, b, c); }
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
constexpr int outputs = 12;

// clang-format off
struct layer0 {
  static constexpr int words = 2, neurons = 7;
  static constexpr int bound = 101616;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    { -22,   0,  91,   4,   7, -10, -10,   0},
    {  -2,  78,   6,  -8,  -7, -36,  17,   0},
    {  55,  82,  -7,   0,   3,  35, -44,   0},
    {  22,  65,  15, -26, -30, -12,   5,   0},
    {  24,  93,  35,  13,  17, -23,-108,   0},
    { -15,-100, -22,  21,  21,  33, -33,   0},
    { 127,  28, -10,   2,   2, -10, -98,   0},
  };
  static constexpr int biases[neurons] = {
         7449,    -6901,    -9962,     9518,    21801,    16538,    -7216,
  };
  static constexpr int shifts[neurons] = {
      7,  6,  7,  7,  8,  7,  7,
  };
};

struct layer1 {
  static constexpr int words = 2, neurons = 10;
  static constexpr int bound = 146315;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {  64,  -2,  51,  45,  -6,  25,  61,   0},
    { -10,  35,  12, 106,  -8,  28,  40,   0},
    {  15,  27,  27, -22, -34, -28,  68,   0},
    { -55,  92, -99,  21, 106, -74,  58,   0},
    {  44,   3, -43,   5,  82,   4,  35,   0},
    { -38,  41,  70, -12, -48, -31,   9,   0},
    { -20, -44,  12,  91,  69,  46,  37,   0},
    { -67, -11, -82, -49,   5, -26, -57,   0},
    {  15,  -5, -11,  75,  -8,  20, -16,   0},
    {  17,  53, -72,  88,  36,  -6,  -3,   0},
  };
  static constexpr int biases[neurons] = {
       -15125,    -7566,    -3122,    17540,     -708,     2781,    -6615,    16062,
        -1346,      101,
  };
  static constexpr int shifts[neurons] = {
      7,  7,  6,  8,  7,  6,  7,  6,  6,  7,
  };
};

struct layer2 {
  static constexpr int words = 3, neurons = 5;
  static constexpr int bound = 155180;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {  62,  85, -22,  94,  29, -69, -88,   8,  49, 100,   0,   0},
    {  -5,   9,   3,  69, -14,  19, -15,  -5, -27,  17,   0,   0},
    {  -5, -75,  10, -71,   4,  24, -30,   3,   1,  10,   0,   0},
    {   7,  54,  88,  57,  35,  -6,  54,   9, -10,  54,   0,   0},
    {  42,   3, 102,  92,  94, -89, -39,   7, -53,  67,   0,   0},
  };
  static constexpr int biases[neurons] = {
          650,     2573,     -939,    -2951,     3789,
  };
  static constexpr int shifts[neurons] = {
      8,  6,  5,  8,  8,
  };
};

struct layer3 {
  static constexpr int words = 2, neurons = 12;
  static constexpr int bound = 137890;  // No input takes an accumulator further from zero.
  static constexpr signed char weights[neurons][4 * words] = {
    {  -6,  13,   6, 127, -55,   0,   0,   0},
    {   7, -18,  -5,-127,  56,   0,   0,   0},
    {   0,  15,  13, 127, -61,   0,   0,   0},
    {  -1, -30,  -8,-127,  70,   0,   0,   0},
    { -95, 119, -21, 120,-127,   0,   0,   0},
    {  95,-120,  29,-121, 126,   0,   0,   0},
    {  55,  -4,   1, 112,-127,   0,   0,   0},
    { -52,  -1,  -8,-119, 127,   0,   0,   0},
    {  42, 127,  16,-111, 109,   0,   0,   0},
    { -40,-127, -14, 105,-106,   0,   0,   0},
    { -65, -29,   2, 127,  16,   0,   0,   0},
    {  61,  25,  -3,-127, -11,   0,   0,   0},
  };
  static constexpr int biases[neurons] = {
         1586,    -6811,      894,    -7853,     6252,   -12685,      989,    -6939,
        -5898,      930,      728,    -4135,
  };
};

// What one unit of each output's accumulator is worth.
struct scaling {
  float scales[outputs] = {
    0.00018411073f, 0.00015754266f, 0.00018739219f, 0.0001334417f,
    0.00021933425f, 0.00015358508f, 0.0003044257f, 0.00015674313f,
    0.00028035417f, 0.0002040649f, 0.0003177762f, 0.00025076146f,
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

constexpr int input_codes = 7;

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

// The network alone on tensor cores, as in its ONNX graph: 7 codes in and 12 outputs out for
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
      truncate(fused(feature[0], 409.0909f, 0.5f)),
      truncate(fused(feature[0], 993.5065f, -618.7857f)),
      truncate(fused(feature[1], 127.5f, 128.0f)),
      truncate(fused(feature[2], 255.0f, 255.5f)),
      truncate(fused(feature[2], 255.0f, 0.5f)),
      truncate(fused(feature[3], 127.5f, 128.0f)),
      truncate(fused(feature[4], 127.5f, 128.0f)),
  };
  pack(levels, codes);
}

// The residual encoding. K = E + B S^-1, where E is the 6x2 identity and B is P H^T with its top
// block replaced by -V. With s_j = sqrt(S_jj), rho = S_10 / (s_0 s_1) and b_ij = B_ij / s_j, all
// that is left to invert is [[1, rho], [rho, 1]], and the network does that.

// The trained domain: limits on |rho|, and on the factors by which a squared error of the network
// enters the squared error of K and the relative growth of a filtered variance.
constexpr float max_rho = 0.88f;
constexpr float max_amplification = 423.0f;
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

}  // namespace kalman_gain

#undef GAINSMITH_FUNCTION
#undef GAINSMITH_UNROLL

#endif
