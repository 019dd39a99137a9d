// {% block title %}{% endblock %} from {{ made_of }}, for CUDA, HIP, SYCL and plain C++17.
// Written by gainsmith. To change it, train or export again: do not edit it.
//
{% block usage %}{% endblock %}
//
{% if graph is defined %}
// Model:    {{ graph.words }}
{% else %}
// Network:  {{ layers[0].inputs }}{% for layer in layers %} -> {{ layer.outputs }}{% endfor %}, {{ kind }} encoding, {{ dp4a }} dp4a
{% endif %}
{% block notes %}{% endblock %}

#ifndef GAINSMITH_{{ sha256[:12] | upper }}_{{ name }}
#define GAINSMITH_{{ sha256[:12] | upper }}_{{ name }}

{% include "prologue.cuh" %}

namespace {{ name }} {
// It gives this model symbols of its own, so that another of the same name can be in the program.
inline namespace model_{{ sha256[:16] }} {

// The SHA-256 of the model file.
inline constexpr char model_sha256[] = "{{ sha256 }}";
// The public functions. {{ "Those after the first two" if kind == "compact" or mixture is defined else "Those after the first" }} need CUDA.
inline constexpr char offers[] = "{{ offers }}{{ " network_batch" if graph is undefined }}";

{% block types %}{% endblock %}

{% include "arithmetic.cuh" %}

{% include "graph/graph.cuh" if graph is defined else "network.cuh" %}

{% block functions %}{% endblock %}

}  // namespace model_{{ sha256[:16] }}
}  // namespace {{ name }}

{% include "epilogue.cuh" %}

#endif
