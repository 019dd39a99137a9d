// The graph. Each array holds the results of one of its operations.
namespace detail {

constexpr int outputs = {{ graph.outputs }};

{% include "graph/math.cuh" %}

{% include "four.cuh" %}

{% if graph.has_softmax %}
{% include "graph/softmax.cuh" %}

{% endif %}
{% if graph.forests %}
{% include "graph/walk.cuh" %}

{% endif %}
{% include "graph/tables.cuh" %}

{% if graph.layers %}
{% include "graph/dense.cuh" %}

{% endif %}
// An engine gives the outputs for a row. It returns true only if the graph's inputs are sure to be finite.
struct per_thread {
  static GAINSMITH_FUNCTION bool run([[maybe_unused]] const float* v0, float (&y)[outputs]) {
{% for line in graph.thread %}
    {{ line }}
{% endfor %}
  }
};

{% if graph.warp %}
#if defined(__CUDACC__) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
{% include "graph/tensor_cores.cuh" %}

struct per_warp {
  static __device__ __forceinline__ bool run(const float* v0, float (&y)[outputs]) {
{% for line in graph.warp %}
    {{ line }}
{% endfor %}
  }
};
#else
using per_warp = per_thread;
#endif
{% else %}
using per_warp = per_thread;
{% endif %}

}  // namespace detail
