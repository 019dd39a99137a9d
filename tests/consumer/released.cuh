// The 6x2 Kalman gain from an INT8 neural network, for CUDA and for plain C++17.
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

#ifdef __CUDACC__
#define GAINSMITH_FUNCTION __host__ __device__ __forceinline__
#else
#define GAINSMITH_FUNCTION inline
#endif
#ifdef __CUDA_ARCH__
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

// The integer network. A neuron's accumulator is its bias plus the sum of its weights times the
// unsigned 8-bit codes before it. A hidden neuron's own code is that accumulator shifted right
// and clamped to 0..255.
namespace detail {

constexpr int input_words = 2;
constexpr int outputs = 12;

// clang-format off
// No input takes an accumulator of this layer past +-101616.
struct layer0 {
  static constexpr int words = 2, neurons = 7;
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

// No input takes an accumulator of this layer past +-146315.
struct layer1 {
  static constexpr int words = 2, neurons = 10;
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

// No input takes an accumulator of this layer past +-155180.
struct layer2 {
  static constexpr int words = 3, neurons = 5;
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

// No input takes an accumulator of this layer past +-137890.
struct layer3 {
  static constexpr int words = 2, neurons = 12;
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

// clang-format on

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 610
// Four weights in a word, as dp4a takes them.
template <class Layer>
GAINSMITH_FUNCTION constexpr unsigned four_weights(int neuron, int word) {
  unsigned packed = 0;
  for (int k = 0; k < 4; ++k) packed |= (Layer::weights[neuron][4 * word + k] & 0xffu) << 8 * k;
  return packed;
}

template <class Layer, int Neuron, int Word = 0>
GAINSMITH_FUNCTION int dot(const unsigned (&codes)[Layer::words], int sum) {
  constexpr unsigned weights = four_weights<Layer>(Neuron, Word);
  if constexpr (weights != 0) asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(codes[Word]), "n"(weights));
  if constexpr (Word + 1 < Layer::words) sum = dot<Layer, Neuron, Word + 1>(codes, sum);
  return sum;
}
#else
template <class Layer, int Neuron>
GAINSMITH_FUNCTION int dot(const unsigned (&codes)[Layer::words], int sum) {
  for (int k = 0; k < 4 * Layer::words; ++k) {
    sum += Layer::weights[Neuron][k] * static_cast<int>(codes[k / 4] >> 8 * (k % 4) & 0xffu);
  }
  return sum;
}
#endif

// The accumulators of `Count` neurons from `First` on, shifted if they are hidden. Each neuron is
// an instantiation of its own, so the tables become immediates and never exist in device memory.
template <class Layer, bool Hidden, int First = 0, int Count = Layer::neurons>
GAINSMITH_FUNCTION void accumulate(const unsigned (&codes)[Layer::words], int* sums) {
  if constexpr (Count > 1) {
    accumulate<Layer, Hidden, First, Count / 2>(codes, sums);
    accumulate<Layer, Hidden, First + Count / 2, Count - Count / 2>(codes, sums);
  } else {
    constexpr int bias = Layer::biases[First];
    sums[First] = dot<Layer, First>(codes, bias);
    if constexpr (Hidden) {
      constexpr int shift = Layer::shifts[First];
      sums[First] >>= shift;
    }
  }
}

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

GAINSMITH_FUNCTION void infer(const unsigned (&codes)[input_words], float (&y)[outputs]) {
  constexpr float scales[outputs] = {
      0.00018411073f, 0.00015754266f, 0.00018739219f, 0.0001334417f,
      0.00021933425f, 0.00015358508f, 0.0003044257f, 0.00015674313f,
      0.00028035417f, 0.0002040649f, 0.0003177762f, 0.00025076146f,
  };
  int sums[outputs];
  network(codes, sums);
  GAINSMITH_UNROLL
  for (int k = 0; k < outputs; ++k) y[k] = static_cast<float>(sums[k]) * scales[k];
}

}  // namespace detail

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

// The network's gain for H = [I 0] and v = (V_00, V_10, V_11). False outside the trained domain.
template <class T>
GAINSMITH_FUNCTION bool approximate(const T (&P)[6][6], const float (&v)[3], float (&K)[6][2]) {
  const float p00 = single(P[0][0]), p11 = single(P[1][1]);
  if (!(comparable(p00, v[0]) && comparable(p11, v[2]))) return false;
  const float r[2] = {reciprocal(root(p00 + v[0])), reciprocal(root(p11 + v[2]))};
  const float rho = (single(P[1][0]) + v[1]) * r[0] * r[1], size = magnitude(rho);

  float b[6][2], squares = 0;
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      b[i][j] = (i < 2 ? -v[i + j] : single(P[i][j])) * r[j];
      squares = fused(b[i][j], b[i][j], squares);
    }
  }
  const float amplification = rho * rho * squares * fused(r[0], r[0], r[1] * r[1]);
  if (!(size <= max_rho && amplification <= max_amplification)) return false;

  // Signs and the order of the axes fold each lower row of b into (1, t).
  float feature[5] = {size}, larger[6], smaller[6];
  bool swapped[6];
  GAINSMITH_UNROLL
  for (int i = 2; i < 6; ++i) {
    swapped[i] = magnitude(b[i][1]) > magnitude(b[i][0]);
    larger[i] = swapped[i] ? b[i][1] : b[i][0];
    smaller[i] = swapped[i] ? b[i][0] : b[i][1];
    const float t = smaller[i] * reciprocal(maximum(magnitude(larger[i]), 1e-30f));
    feature[i - 1] = (larger[i] < 0) == (rho < 0) ? t : -t;
  }

  unsigned codes[input_words];
  float y[outputs];
  encode(feature, codes);
  infer(codes, y);

  // The first four outputs belong to the rows (1, 0) and (0, 1), of which the top rows are sums.
  GAINSMITH_UNROLL
  for (int i = 0; i < 2; ++i) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      const float k = fused(b[i][1 - j] * rho, y[3 - 2 * j], fused(b[i][j] * size, y[2 * j], b[i][j]));
      K[i][j] = i == j ? fused(k, r[j], 1.0f) : k * r[j];
    }
  }
  bool benign = true;
  GAINSMITH_UNROLL
  for (int i = 2; i < 6; ++i) {
    const float lever = larger[i] * rho;
    const float along = fused(larger[i] * size, y[2 * i], larger[i]);
    const float across = fused(lever, y[2 * i + 1], smaller[i]);
    const float k0 = swapped[i] ? across : along, k1 = swapped[i] ? along : across;
    K[i][0] = k0 * r[0];
    K[i][1] = k1 * r[1];
    // The filtered variance by Joseph's form, which needs no inverse.
    float filtered = fused(k0, fused(b[i][0], -2.0f, fused(rho, k1, k0)), single(P[i][i]));
    filtered = fused(k1, fused(b[i][1], -2.0f, fused(rho, k0, k1)), filtered);
    benign &= lever * lever <= max_magnification * filtered;
  }
  return benign;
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
  return sign < 0 ? -value : value;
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
  if (projects && finite == 0 && p00 >= 0 && p11 >= 0 && v00 >= 0 && v11 >= 0 && s00 > 0 && rest > 0) {
    return status::exact;
  }
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) K[i][0] = K[i][1] = T(0);
  return status::invalid;
}

}  // namespace detail

// K = P H^T (H P H^T + V)^-1, for T = float or double. Matrices are indexed [row][column].
// A one-dimensional hit reads V[0][0] alone, and gets a zero second column.
template <class T>
[[nodiscard]] GAINSMITH_FUNCTION status gain(const T (&P)[6][6], projection h, const T (&V)[2][2],
                                             T (&K)[6][2]) {
  using namespace detail;
  // The network knows H = [I 0]. Swapped and negated axes are undone in V, and redone in K.
  const bool swapped = h.index[0] == 1;
  if (h.dim == 2 && h.index[0] == (swapped ? 1 : 0) && h.index[1] == (swapped ? 0 : 1) &&
      is_row(0, h.sign[0]) && is_row(0, h.sign[1])) {
    const float v00 = single(V[0][0]), v10 = signed_by(h.sign[0] * h.sign[1], single(V[1][0])), v11 = single(V[1][1]);
    const float v[3] = {swapped ? v11 : v00, v10, swapped ? v00 : v11};
    float local[6][2];
    if (approximate(P, v, local)) {
      GAINSMITH_UNROLL
      for (int i = 0; i < 6; ++i) {
        K[i][0] = static_cast<T>(signed_by(h.sign[0], swapped ? local[i][1] : local[i][0]));
        K[i][1] = static_cast<T>(signed_by(h.sign[1], swapped ? local[i][0] : local[i][1]));
      }
      return status::network;
    }
  }
  return exact(P, h, V, K);
}

// The same for H = [I 0].
template <class T>
[[nodiscard]] GAINSMITH_FUNCTION status gain(const T (&P)[6][6], const T (&V)[2][2], T (&K)[6][2]) {
  return gain(P, projection{2, {0, 1}, {1, 1}}, V, K);
}

}  // namespace kalman_gain

#undef GAINSMITH_FUNCTION
#undef GAINSMITH_UNROLL

#endif
