namespace detail {

GAINSMITH_FUNCTION float clamp(float x, float low, float high) { return x > low ? (x < high ? x : high) : low; }

{% if (encoding.inputs + encoding.targets) | selectattr("logarithmic") | list %}
{% include "elementary.cuh" %}

{% endif %}
{% include "ramp.cuh" %}

}  // namespace detail

[[nodiscard]] GAINSMITH_FUNCTION status infer(const float (&in)[input_count], float (&out)[output_count]) {
  float feature[input_count] = {
{% for column in encoding.inputs %}
      detail::clamp(in[{{ loop.index0 }}], {{ column.range[0] | float }}, {{ column.range[1] | float }}),
{% endfor %}
  };
  bool inside = true, finite = true;
  GAINSMITH_UNROLL
  for (int k = 0; k < input_count; ++k) {
    inside &= feature[k] == in[k];
    finite &= detail::magnitude(in[k]) <= 3.40282347e38f;
  }
{% for column in encoding.inputs %}
{% if column.logarithmic %}
  feature[{{ loop.index0 }}] = detail::logarithm(feature[{{ loop.index0 }}]);
{% endif %}
{% endfor %}

  unsigned codes[detail::input_words];
  float y[output_count];
  detail::encode(feature, codes);
  detail::infer(codes, y);
{% for scale, offset in encoding.outputs %}
{% set value = "detail::fused(y[" ~ loop.index0 ~ "], " ~ scale | float ~ ", " ~ offset | float ~ ")" %}
  out[{{ loop.index0 }}] = finite ? {{ "detail::exponential(" ~ value ~ ")" if encoding.targets[loop.index0].logarithmic else value }} : 0.0f;
{% endfor %}
  return inside ? status::inside : finite ? status::outside : status::invalid;
}
