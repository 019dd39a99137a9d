// Runs an exported header over arrays, on the GPU or the host. The launcher includes the header
// first, and defines HARNESS_MODEL as its namespace, HARNESS_TENSOR_CORES as whether it has
// `network_batch`, and for an INT8 network HARNESS_LAYERS as the list of its layers.

#ifdef __CUDACC__
#define HARNESS_FUNCTION __host__ __device__
#define HARNESS_KERNEL(name)                                                       \
  extern "C" __global__ void name##_kernel(const void* in, void* out, unsigned n) { \
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;                    \
    if (row < n) name(static_cast<const name##_in*>(in)[row], static_cast<name##_out*>(out)[row]); \
  }
// Every thread of a warp must take part, so those past the end do the last row again.
#define HARNESS_WARP_KERNEL(name, function)                                                \
  extern "C" __global__ void warp_##name##_kernel(const void* in, void* out, unsigned n) { \
    const unsigned row = min(blockIdx.x * blockDim.x + threadIdx.x, n - 1);                \
    function(static_cast<const name##_in*>(in)[row], static_cast<name##_out*>(out)[row]);  \
  }
#else
#define HARNESS_FUNCTION
#define HARNESS_KERNEL(name)
#endif

namespace gainsmith_harness {

namespace model = ::HARNESS_MODEL;

#ifdef HARNESS_LAYERS
// The network on given codes.
using network_in = unsigned[model::detail::input_words];
using network_out = int[model::detail::outputs];

HARNESS_FUNCTION inline void network(const network_in& codes, network_out& sums) {
  model::detail::network(codes, sums);
}
HARNESS_KERNEL(network)

#if defined(__CUDACC__) && HARNESS_TENSOR_CORES
HARNESS_WARP_KERNEL(network, model::detail::per_warp::run)

extern "C" __global__ void batch_kernel(const unsigned char* codes, float* outputs, unsigned n) {
  model::detail::batch<model::detail::per_warp>(codes, outputs, n);
}
#endif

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
#endif

}  // namespace gainsmith_harness
