// Throughput with inputs in registers. It follows verify.cuh, whose definitions it uses.
//
// Each thread loads one update and works on it `rounds` times. Between rounds every input takes
// in one output, times a zero that the compiler cannot see, so nothing is hoisted or dropped.
// That costs every kernel of a gain the same 19 multiply-adds.

namespace gainsmith_harness {

template <class Gain>
__device__ __forceinline__ void repeat(const gain_in* cases, unsigned count, float* sink, int rounds, float zero, Gain gain) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const gain_in& in = cases[thread % count];
  float P[6][6], V[2][2], K[6][2] = {};
#pragma unroll
  for (int k = 0; k < 36; ++k) P[k / 6][k % 6] = static_cast<float>(in.P[k / 6][k % 6]);
#pragma unroll
  for (int k = 0; k < 4; ++k) V[k / 2][k % 2] = static_cast<float>(in.V[k / 2][k % 2]);
  int from_network = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    from_network += gain(P, V, K);
#pragma unroll
    for (int i = 0; i < 6; ++i) {
      P[i][0] = fmaf(K[i][0], zero, P[i][0]);
      P[i][1] = fmaf(K[i][1], zero, P[i][1]);
      if (i >= 2) P[i][i] = fmaf(K[i][0], zero, P[i][i]);
    }
    V[0][0] = fmaf(K[0][1], zero, V[0][0]);
    V[1][0] = fmaf(K[1][0], zero, V[1][0]);
    V[1][1] = fmaf(K[1][1], zero, V[1][1]);
  }
  float sum = from_network;
#pragma unroll
  for (int k = 0; k < 12; ++k) sum += K[k / 2][k % 2];
  sink[thread] = sum;
}

using matrix6 = float[6][6];
using matrix2 = float[2][2];
using gain_matrix = float[6][2];

// The header's gain(): encoding, network, decoding, and the fallback where an update needs it.
extern "C" __global__ void bench_gain(const gain_in* cases, unsigned count, float* sink, int rounds, float zero) {
  repeat(cases, count, sink, rounds, zero,
         [](const matrix6& P, const matrix2& V, gain_matrix& K) { return model::gain(P, V, K) == model::status::network; });
}

// K = P H^T S^-1 as one would write it for speed: one determinant, one reciprocal, no checks.
extern "C" __global__ void bench_closed_form(const gain_in* cases, unsigned count, float* sink, int rounds, float zero) {
  repeat(cases, count, sink, rounds, zero, [](const matrix6& P, const matrix2& V, gain_matrix& K) {
    const float s00 = P[0][0] + V[0][0], s10 = P[1][0] + V[1][0], s11 = P[1][1] + V[1][1];
    const float inverse = __fdividef(1.0f, s00 * s11 - s10 * s10);
    const float w00 = s11 * inverse, w10 = -s10 * inverse, w11 = s00 * inverse;
#pragma unroll
    for (int i = 0; i < 6; ++i) {
      K[i][0] = P[i][0] * w00 + P[i][1] * w10;
      K[i][1] = P[i][0] * w10 + P[i][1] * w11;
    }
    return false;
  });
}

// The integer network without its encoding.
extern "C" __global__ void bench_network(const gain_in*, unsigned, float* sink, int rounds, float) {
  using namespace model::detail;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned codes[input_words];
#pragma unroll
  for (int k = 0; k < input_words; ++k) codes[k] = (thread + 77 * k) * 2654435761u;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    int sums[outputs];
    model::detail::network(codes, sums);
#pragma unroll
    for (int k = 0; k < (outputs > input_words ? outputs : input_words); ++k) codes[k % input_words] ^= sums[k % outputs];
  }
  sink[thread] = __uint_as_float(codes[0]);
}

// The limit: as many bare dp4a as the network has, HARNESS_DP4A, in eight independent chains.
extern "C" __global__ void bench_dp4a(const gain_in*, unsigned count, float* sink, int rounds, float) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sums[8];
#pragma unroll
  for (int k = 0; k < 8; ++k) sums[k] = (thread + k) * 2654435761u;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int k = 0; k < HARNESS_DP4A; ++k) {
      asm volatile("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sums[k % 8]) : "r"(thread), "r"(count));
    }
  }
  sink[thread] = __uint_as_float(sums[0] ^ sums[1] ^ sums[2] ^ sums[3] ^ sums[4] ^ sums[5] ^ sums[6] ^ sums[7]);
}

}  // namespace gainsmith_harness
