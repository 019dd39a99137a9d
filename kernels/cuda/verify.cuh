// Runs an exported header over arrays, on the GPU or the host. The launcher puts the header above
// this text, and defines HARNESS_MODEL as its namespace, HARNESS_LAYERS as the list of its layers
// and HARNESS_READS_X as whether its gain() takes x.

#ifdef __CUDACC__
#define HARNESS_FUNCTION __host__ __device__
#define HARNESS_KERNEL(name)                                                       \
  extern "C" __global__ void name##_kernel(const void* in, void* out, unsigned n) { \
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;                    \
    if (row < n) name(static_cast<const name##_in*>(in)[row], static_cast<name##_out*>(out)[row]); \
  }
#else
#define HARNESS_FUNCTION
#define HARNESS_KERNEL(name)
#endif

namespace gainsmith_harness {

namespace model = ::HARNESS_MODEL;

// The network on given codes.
using network_in = unsigned[model::detail::input_words];
using network_out = int[model::detail::outputs];

HARNESS_FUNCTION inline void network(const network_in& codes, network_out& sums) {
  model::detail::network(codes, sums);
}
HARNESS_KERNEL(network)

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

// A digest of each layer's weights and biases. It finds a change to a neuron that no input excites.
template <class Layer>
HARNESS_FUNCTION constexpr unsigned digest() {
  unsigned hash = 0;
  for (int neuron = 0; neuron < Layer::neurons; ++neuron) {
    for (int k = 0; k < 4 * Layer::words; ++k) hash = 31 * hash + static_cast<unsigned>(Layer::weights[neuron][k]);
    hash = 31 * hash + static_cast<unsigned>(Layer::biases[neuron]);
  }
  return hash;
}

template <class... Layers>
struct digests {
  static constexpr unsigned sum = (digest<Layers>() + ...);
};

using tables_in = unsigned;
using tables_out = unsigned;

HARNESS_FUNCTION inline void tables(const tables_in&, tables_out& sum) {
  using namespace model::detail;
  sum = digests<HARNESS_LAYERS>::sum;
}
HARNESS_KERNEL(tables)

}  // namespace gainsmith_harness
