// The part of the harness for a header of the gain. It follows verify.cuh, and the launcher defines
// HARNESS_READS_X as whether gain() takes x.

#define HARNESS_SUBJECT gain

namespace gainsmith_harness {

// gain() on an update, in float and in double. `Case` and `Answer` in cases.rs mirror these.
struct gain_in {
  double x[6], P[6][6], V[2][2];
  model::projection h;
  int padding;
};

struct answer {
  double K[6][2];
  long long status;
};

using gain_out = answer[2];

template <class T>
HARNESS_FUNCTION void gain_in_precision(const gain_in& in, answer& out) {
  T x[6], P[6][6], V[2][2], K[6][2];
  for (int k = 0; k < 6; ++k) x[k] = static_cast<T>(in.x[k]);
  for (int k = 0; k < 36; ++k) P[k / 6][k % 6] = static_cast<T>(in.P[k / 6][k % 6]);
  for (int k = 0; k < 4; ++k) V[k / 2][k % 2] = static_cast<T>(in.V[k / 2][k % 2]);
  const bool local = in.h.dim == 2 && in.h.index[0] == 0 && in.h.index[1] == 1 && in.h.sign[0] == 1 && in.h.sign[1] == 1;
#if HARNESS_READS_X
  static_cast<void>(local);
  out.status = static_cast<int>(model::gain(x, P, in.h, V, K));
#else
  static_cast<void>(x);
  out.status = static_cast<int>(local ? model::gain(P, V, K) : model::gain(P, in.h, V, K));
#endif
  for (int k = 0; k < 12; ++k) out.K[k / 2][k % 2] = K[k / 2][k % 2];
}

HARNESS_FUNCTION inline void gain(const gain_in& in, gain_out& out) {
  gain_in_precision<float>(in, out[0]);
  gain_in_precision<double>(in, out[1]);
}
HARNESS_KERNEL(gain)

}  // namespace gainsmith_harness
