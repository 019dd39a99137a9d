namespace detail {

GAINSMITH_FUNCTION float clamp(float x, float low, float high) { return at_most(x, low) ? low : at_most(x, high) ? x : high; }

{% if mixture is defined or (encoding.inputs + encoding.targets) | selectattr("logarithmic") | list %}
{% include "elementary.cuh" %}

{% endif %}
{% include "ramp.cuh" %}

{% if mixture is defined %}
// The network's outputs, and for each target what an output of 0 stands for.
template <class Engine>
GAINSMITH_FUNCTION status evaluate(const float (&in)[input_count], float (&y)[outputs], float (&centre)[target_count]) {
{% else %}
template <class Engine>
GAINSMITH_FUNCTION status infer_on(const float (&in)[input_count], float (&out)[output_count]) {
{% endif %}
  float feature[input_count] = {
{% for column in encoding.inputs %}
      clamp(in[{{ loop.index0 }}], {{ column.range[0] | float }}, {{ column.range[1] | float }}),
{% endfor %}
  };
  bool inside = true, finite = true;
  GAINSMITH_UNROLL
  for (int k = 0; k < input_count; ++k) {
    inside &= at_most(feature[k], in[k]) && at_most(in[k], feature[k]);
    finite &= magnitude(in[k]) <= 3.40282347e38f;
  }
{% for column in encoding.inputs %}
{% if column.logarithmic %}
  feature[{{ loop.index0 }}] = logarithm(feature[{{ loop.index0 }}]);
{% endif %}
{% endfor %}

  unsigned codes[input_words];
{% if mixture is undefined %}
  float y[output_count];
{% endif %}
  encode(feature, codes);
  infer<Engine>(codes, y);
{% if encoding.bypass is defined %}

  // The linear part of the function goes past the network, in float.
{% for centre in encoding.bypass.centres %}
  feature[{{ loop.index0 }}] = sum(feature[{{ loop.index0 }}], {{ (-centre) | float }});
{% endfor %}
{% endif %}
{% for scale, offset in encoding.outputs %}
{% set target = ("centre[" if mixture is defined else "y[") ~ loop.index0 ~ "]" %}
{% set value = offset | float if mixture is defined else "fused(" ~ target ~ ", " ~ scale | float ~ ", " ~ offset | float ~ ")" %}
{% if encoding.bypass is defined or mixture is defined %}
  {{ target }} = {{ value }};
{% for slope in (encoding.bypass.slopes[loop.index0] if encoding.bypass is defined else []) %}
  {{ target }} = fused({{ slope | float }}, feature[{{ loop.index0 }}], {{ target }});
{% endfor %}
{% endif %}
{% if mixture is undefined %}
{% set value = target if encoding.bypass is defined else value %}
  out[{{ loop.index0 }}] = finite ? {{ "exponential(" ~ value ~ ")" if encoding.targets[loop.index0].logarithmic else value }} : 0.0f;
{% endif %}
{% endfor %}
  return inside ? status::inside : finite ? status::outside : status::invalid;
}

{% if mixture is defined %}
{% include "distribution.cuh" %}

{% endif %}
}  // namespace detail

{% include "infer.cuh" %}
