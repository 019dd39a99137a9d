// The part of the harness for a header of the gain. It follows verify.cuh, and the launcher defines
// HARNESS_READS_X as whether gain() takes x, and HARNESS_WEIGHS as whether there is weight().

namespace gainsmith_harness {

// gain() on an update, in float and in double. `Case` and `Answer` in harness.rs mirror these.
struct gain_in {
  double x[6], P[6][6], V[2][2];
  model::projection h;
  int padding;
};

struct answer {
  double K[6][2];
  long long status;
};

static_assert(sizeof(gain_in) == 392 && GAINSMITH_OFFSET(gain_in, P) == 48 && GAINSMITH_OFFSET(gain_in, V) == 336);
static_assert(GAINSMITH_OFFSET(gain_in, h) == 368);
static_assert(GAINSMITH_OFFSET(model::projection, index) == 4 && GAINSMITH_OFFSET(model::projection, sign) == 12);
static_assert(sizeof(answer) == 104 && GAINSMITH_OFFSET(answer, status) == 96);

using gain_out = answer[2 + HARNESS_WEIGHS];

// Unlike a cast, the header's conversion keeps a denormal number under --use_fast_math.
#if HARNESS_TENSOR_CORES
using model::detail::convert;
#else
template <class To, class From>
HARNESS_FUNCTION To convert(From x) { return static_cast<To>(x); }
#endif

// An update in the precision T.
template <class T>
struct update {
  T x[6], P[6][6], V[2][2], K[6][2];

  HARNESS_FUNCTION explicit update(const gain_in& in) {
    for (int k = 0; k < 6; ++k) x[k] = convert<T>(in.x[k]);
    for (int k = 0; k < 36; ++k) P[k / 6][k % 6] = convert<T>(in.P[k / 6][k % 6]);
    for (int k = 0; k < 4; ++k) V[k / 2][k % 2] = convert<T>(in.V[k / 2][k % 2]);
  }

  HARNESS_FUNCTION void reply(model::status status, answer& out) const {
    out.status = static_cast<int>(status);
    for (int k = 0; k < 12; ++k) out.K[k / 2][k % 2] = convert<double>(K[k / 2][k % 2]);
  }
};

#if HARNESS_READS_X
#define HARNESS_X u.x,
#else
#define HARNESS_X
#endif

template <class T>
HARNESS_FUNCTION void gain_in_precision(const gain_in& in, answer& out) {
  update<T> u(in);
  const bool local = in.h.dim == 2 && in.h.index[0] == 0 && in.h.index[1] == 1 && in.h.sign[0] == 1 && in.h.sign[1] == 1;
  u.reply(local && !HARNESS_READS_X ? model::gain(u.P, u.V, u.K) : model::gain(HARNESS_X u.P, in.h, u.V, u.K), out);
}

// The third answer has W in the top of K.
HARNESS_FUNCTION inline void weigh([[maybe_unused]] const gain_in& in, [[maybe_unused]] gain_out& out) {
#if HARNESS_WEIGHS
  const update<float> u(in);
  const float top[2][2] = { {u.P[0][0], u.P[0][1]}, {u.P[1][0], u.P[1][1]} };
  float W[2][2];
  out[2].status = model::weight(in.h, top, u.V, W);
  for (int k = 0; k < 12; ++k) out[2].K[k / 2][k % 2] = convert<double>(W[k / 2 % 2][k % 2]);
#endif
}

HARNESS_FUNCTION inline void gain(const gain_in& in, gain_out& out) {
  weigh(in, out);
  gain_in_precision<float>(in, out[0]);
  gain_in_precision<double>(in, out[1]);
}
HARNESS_KERNEL(gain)

#if defined(__CUDACC__) && HARNESS_TENSOR_CORES
template <class T>
__device__ void warp_gain_in_precision(const gain_in& in, answer& out) {
  update<T> u(in);
  u.reply(model::warp_gain(HARNESS_X u.P, in.h, u.V, u.K), out);
}

__device__ inline void warp_gain(const gain_in& in, gain_out& out) {
  weigh(in, out);
  warp_gain_in_precision<float>(in, out[0]);
  warp_gain_in_precision<double>(in, out[1]);
}
HARNESS_WARP_KERNEL(gain, warp_gain)
#endif

}  // namespace gainsmith_harness
