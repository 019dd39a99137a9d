{% include "mixture.cuh" %}

// A target's value and its sigma, from its outputs. An output of 0 stands for `centre`, and one of 1 for `scale` more.
template <int Count, bool Logarithmic>
GAINSMITH_FUNCTION void write_value(const float* y, float scale, float centre, bool is_valid, float& value, float& sigma) {
  component parts[Count];
  read_mixture(y, parts);
  const float median = median_of(parts);
  float middle = fused(median, scale, centre), error = fused(reach_of<Logarithmic>(parts, median, scale), scale, 0.0f);
  if constexpr (Logarithmic) {
    middle = exponential(middle);
    error = fused(middle, exponential(error), negative(middle));
  }
  value = is_valid ? middle : 0.0f;
  sigma = is_valid ? error : 0.0f;
}

// A target's mixture in its own units, or in those of its natural logarithm.
template <int Count, bool Logarithmic>
GAINSMITH_FUNCTION void write_mixture(const float* y, float scale, float centre, bool is_valid, component (&out)[component_count]) {
  constexpr float unit = Logarithmic ? 0.693147181f : 1.0f;
  component parts[Count];
  read_mixture(y, parts);
  GAINSMITH_UNROLL
  for (int k = 0; k < component_count; ++k) {
    const component part = parts[k < Count ? k : 0];
    out[k].weight = is_valid && k < Count ? part.weight : 0.0f;
    out[k].mean = is_valid ? product(fused(part.mean, scale, centre), unit) : 0.0f;
    out[k].width = is_valid ? product(product(part.width, scale), unit) : 0.0f;
  }
}
{% for function, out in [("infer", "float (&out)[output_count]"), ("mixture", "component (&out)[target_count][component_count]")] %}

template <class Engine>
GAINSMITH_FUNCTION status {{ function }}_on(const float (&in)[input_count], {{ out }}) {
  float y[outputs], centre[target_count];
  const status inputs = evaluate<Engine>(in, y, centre);
  const bool is_valid = inputs != status::invalid;
{% for count in encoding.components %}
{% set k = loop.index0 %}
{% set call = "<" ~ count ~ ", " ~ ("true" if encoding.targets[k].logarithmic else "false") ~ ">(&y[" ~ mixture.starts[k] ~ "], " ~ encoding.outputs[k][0] | float ~ ", centre[" ~ k ~ "], is_valid, out[" ~ k ~ "]" %}
{% if function == "infer" %}
  write_value{{ call }}, out[target_count + {{ k }}]);
{% else %}
  write_mixture{{ call }});
{% endif %}
{% endfor %}
  return inputs;
}
{% endfor %}
