// {% block title %}{% endblock %} from an INT8 neural network, for CUDA, HIP, SYCL and plain C++17.
// Written by gainsmith. To change it, train or export again: do not edit it.
//
{% block usage %}{% endblock %}
//
// Network:  {{ layers[0].inputs }}{% for layer in layers %} -> {{ layer.outputs }}{% endfor %}, {{ kind }} encoding, {{ dp4a }} dp4a
{% block notes %}{% endblock %}

#ifndef GAINSMITH_{{ sha256[:12] | upper }}_{{ name }}
#define GAINSMITH_{{ sha256[:12] | upper }}_{{ name }}

{% include "prologue.cuh" %}

namespace {{ name }} {

// The SHA-256 of the model file.
inline constexpr char model_sha256[] = "{{ sha256 }}";

{% block types %}{% endblock %}

{% include "arithmetic.cuh" %}

{% include "network.cuh" %}

{% block functions %}{% endblock %}

}  // namespace {{ name }}

{% include "epilogue.cuh" %}

#endif
