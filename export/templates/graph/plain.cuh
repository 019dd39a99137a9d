// The user's own model as plain fp32 code, which a benchmark holds a header against.
{% include "prologue.cuh" %}

namespace source {

constexpr int outputs = {{ graph.outputs }};

namespace math {
{% for name, operands, value in [
  ("add", "ab", "a + b"), ("subtract", "ab", "a - b"), ("multiply", "ab", "a * b"), ("divide", "ab", "a / b"),
  ("multiply_add", "abc", "a * b + c"), ("least", "ab", "GAINSMITH_MIN(a, b)"), ("greatest", "ab", "GAINSMITH_MAX(a, b)"),
  ("relu", "a", "GAINSMITH_MAX(a, 0.0f)"), ("absolute", "a", "fabsf(a)"), ("nearest", "a", "rintf(a)"), ("floor", "a", "floorf(a)"),
  ("less", "ab", "a < b"), ("at_most", "ab", "a <= b"), ("equal", "ab", "a == b"), ("is_missing", "a", "a != a"),
  ("select", "abc", "a != 0 ? b : c"), ("square_root", "a", "sqrtf(a)"), ("exp", "a", "expf(a)"), ("log", "a", "logf(a)"),
  ("sigmoid", "a", "1 / (1 + expf(-a))"), ("tanh", "a", "tanhf(a)"), ("erf", "a", "erff(a)"), ("sin", "a", "sinf(a)"),
  ("cos", "a", "cosf(a)"), ("atan", "a", "atanf(a)")] %}
{% if loop.first %}
#ifdef __CUDA_ARCH__
#define GAINSMITH_MIN fminf
#define GAINSMITH_MAX fmaxf
#else
#define GAINSMITH_MIN(a, b) (a < b ? a : b)
#define GAINSMITH_MAX(a, b) (a > b ? a : b)
#endif
{% endif %}
GAINSMITH_FUNCTION float {{ name }}(float {{ operands | list | join(", float ") }}) { return {{ value }}; }
{% endfor %}
}  // namespace math

{% include "graph/softmax.cuh" %}

// A node as the libraries keep it, which one load fetches. A leaf has no feature.
struct alignas(16) tree_node {
  float threshold;
  short feature, missing_above;
  int below, above;
};

GAINSMITH_FUNCTION float walk(const tree_node* nodes, const float* features, unsigned root) {
  tree_node node = nodes[root];
  while (node.feature >= 0) {
    const float x = features[node.feature];
    node = nodes[(x > node.threshold) | ((x != x) & node.missing_above) ? node.above : node.below];
  }
  return node.threshold;
}

{% include "graph/tables.cuh" %}

template <class Layer>
GAINSMITH_FUNCTION void dense(const float* __restrict__ x, float* __restrict__ y) {
  static constexpr Layer layer{};
#if defined(__CUDA_ARCH__) && {{ graph.is_unrolled }}
  GAINSMITH_UNROLL
  for (int neuron = 0; neuron < Layer::outputs; ++neuron) {
    y[neuron] = layer.biases[neuron];
    GAINSMITH_UNROLL
    for (int input = 0; input < Layer::inputs; ++input) y[neuron] = fmaf(x[input], layer.weights[input][neuron], y[neuron]);
  }
#else
  float sums[Layer::stride];
  GAINSMITH_UNROLL
  for (int k = 0; k < Layer::stride; ++k) sums[k] = layer.biases[k];
  for (int input = 0; input < Layer::inputs; ++input) {
    GAINSMITH_UNROLL
    for (int k = 0; k < Layer::stride; ++k) sums[k] += x[input] * layer.weights[input][k];
  }
  GAINSMITH_UNROLL
  for (int k = 0; k < Layer::outputs; ++k) y[k] = sums[k];
#endif
}

GAINSMITH_FUNCTION void run([[maybe_unused]] const float* v0, float (&y)[outputs]) {
{% for line in graph.thread %}
  {{ line }}
{% endfor %}
}

}  // namespace source

{% include "epilogue.cuh" %}
