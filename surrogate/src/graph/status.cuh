// Gives the graph's outputs, which are zero for an invalid row. The compiler drops the work for a status that is not read.
template <class Engine>
GAINSMITH_FUNCTION status evaluate(const float (&in)[input_count], float (&y)[outputs]) {
{% if takes_missing %}
  bool finite = true, inside = true;
  Engine::run(in, y);
{% else %}
  bool finite = Engine::run(in, y), inside = true;
  if (!finite) {
    finite = true;
    GAINSMITH_UNROLL
    for (int k = 0; k < {{ features }}; ++k) finite &= math::is_finite(in[k]);
  }
{% for _ in encoding.inputs[features:] %}
  finite &= math::is_finite(in[{{ features + loop.index0 }}]);
{% endfor %}
{% endif %}
  GAINSMITH_UNROLL
  for (const float output : y) finite &= math::is_finite(output);
  GAINSMITH_UNROLL
  for (float& output : y) output = finite ? output : 0.0f;
{% for column in encoding.inputs %}
{% set x = "in[" ~ loop.index0 ~ "]" %}
  inside &= {{ "!at_most(" ~ x ~ ", " ~ x ~ ") || (" if takes_missing }}at_most({{ column.range[0] | float }}, {{ x }}) && at_most({{ x }}, {{ column.range[1] | float }}){{ ")" if takes_missing }};
{% endfor %}
  return !finite ? status::invalid : inside ? status::inside : status::outside;
}
