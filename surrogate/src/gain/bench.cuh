// The throughput of gains, with inputs in registers. It follows the harness's bench.cuh and peer.cuh.
//
// Each thread loads one update and works on it `rounds` times. Between rounds every input takes
// in one output, times a zero that the compiler cannot see, so nothing is hoisted or dropped.
// That costs every kernel of a gain the same 19 multiply-adds.

namespace gainsmith_harness {

using matrix6 = float[6][6];
using matrix2 = float[2][2];
using gain_matrix = float[6][2];

template <bool (*Gain)(const matrix6&, const matrix2&, gain_matrix&)>
__device__ __forceinline__ float repeat_gain(const void* cases, unsigned count, int rounds, float zero) {
  const gain_in& in = static_cast<const gain_in*>(cases)[thread() % count];
  float P[6][6], V[2][2], K[6][2] = {};
#pragma unroll
  for (int k = 0; k < 36; ++k) P[k / 6][k % 6] = static_cast<float>(in.P[k / 6][k % 6]);
#pragma unroll
  for (int k = 0; k < 4; ++k) V[k / 2][k % 2] = static_cast<float>(in.V[k / 2][k % 2]);
  int from_network = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    from_network += Gain(P, V, K);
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
  return sum;
}

// The header's gain: encoding, network, decoding, and the fallback where an update needs it.
template <class Engine>
__device__ __forceinline__ bool surrogate(const matrix6& P, const matrix2& V, gain_matrix& K) {
  return model::detail::gain_on<Engine>(P, {2, {0, 1}, {1, 1}}, V, K) == model::status::network;
}

// K = P H^T S^-1 as one would write it for speed: one determinant, one reciprocal, no checks.
__device__ __forceinline__ bool closed_form(const matrix6& P, const matrix2& V, gain_matrix& K) {
  const float s00 = P[0][0] + V[0][0], s10 = P[1][0] + V[1][0], s11 = P[1][1] + V[1][1];
  const float inverse = __fdividef(1.0f, s00 * s11 - s10 * s10);
  const float w00 = s11 * inverse, w10 = -s10 * inverse, w11 = s00 * inverse;
#pragma unroll
  for (int i = 0; i < 6; ++i) {
    K[i][0] = P[i][0] * w00 + P[i][1] * w10;
    K[i][1] = P[i][0] * w10 + P[i][1] * w11;
  }
  return false;
}

BENCH_KERNEL(gain) { sink[thread()] = repeat_gain<surrogate<per_thread>>(cases, count, rounds, zero); }
BENCH_KERNEL(warp_gain) { sink[thread()] = repeat_gain<surrogate<per_warp>>(cases, count, rounds, zero); }
BENCH_KERNEL(weights_in_memory) { sink[thread()] = repeat_gain<surrogate<weights_in_memory>>(cases, count, rounds, zero); }
BENCH_KERNEL(closed_form) { sink[thread()] = repeat_gain<closed_form>(cases, count, rounds, zero); }

}  // namespace gainsmith_harness
