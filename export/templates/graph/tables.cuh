{% macro numbers(declaration, all, each) %}
  {{ declaration }} = {
{% for part in all | batch(each) %}
    {{ part | join(", ") }},
{% endfor %}
  };
{% endmacro %}
// clang-format off
{% for layer in graph.layers %}
// {{ layer.inputs }} -> {{ layer.outputs }} in {{ layer.precision }}
struct layer{{ layer.node }} {
  static constexpr int inputs = {{ layer.inputs }}, outputs = {{ layer.outputs }}, stride = {{ layer.stride }};
  static constexpr bool is_int8 = {{ "true" if layer.steps else "false" }}, is_scaled = {{ "true" if layer.scaling else "false" }};
  alignas(32) float weights[inputs][stride] = {
{% for row in layer.weights %}
{% for part in row | batch(8) %}
    {{ "{" if loop.first else " " }}{{ part | join(", ") }}{{ "}," if loop.last else "," }}
{% endfor %}
{% endfor %}
  };
{{ numbers("alignas(32) float biases[stride]", layer.biases, 8) -}}
{% if layer.steps %}
{{ numbers("float steps[stride]", layer.steps, 8) -}}
  // The weights again, four of a neuron in each word.
{{ numbers("unsigned words[" ~ layer.words | length ~ "]", layer.words, 8) -}}
{% endif %}
{% if layer.scaling %}
{{ numbers("alignas(16) float scaling[" ~ layer.scaling | length ~ "]", layer.scaling, 8) -}}
{% endif %}
};

{% if layer.fragments %}
// The same for tensor cores: the words that each lane loads, and the terms of each pair of neurons.
struct fragments{{ layer.node }} {
  using layer = layer{{ layer.node }};
{{ numbers("alignas(16) unsigned weights[" ~ layer.fragments | length ~ "]", layer.fragments, 8) -}}
{{ numbers("alignas(16) float terms[" ~ layer.terms | length ~ "]", layer.terms, 8) -}}
};

{% endif %}
{% endfor %}
{% for forest in graph.forests %}
struct forest{{ forest.node }} {
{{ numbers("tree_node nodes[" ~ forest.nodes | length ~ "]", forest.nodes, 4) -}}
{% if forest.roots %}
{{ numbers("unsigned roots[" ~ forest.roots | length ~ "]", forest.roots, 16) -}}
{% endif %}
};

{% endfor %}
// clang-format on
