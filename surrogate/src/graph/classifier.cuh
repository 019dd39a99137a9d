{% set point = encoding.working_point %}
namespace detail {

{% include "status.cuh" %}

{% include "cuts.cuh" %}

template <class Engine>
GAINSMITH_FUNCTION decision classify_on(const float (&in)[input_count]) {
  decision result = {};
{% if encoding.classes | length == 2 %}
  float second[1];
  result.inputs = evaluate<Engine>(in, second);
  result.score = {{ "second[0]" if signal_places[0] else "result.inputs == status::invalid ? 0.0f : math::subtract(1.0f, second[0])" }};
  result.label = second[0] > 0.5f ? {{ encoding.classes[1] }} : {{ encoding.classes[0] }};
{% else %}
  result.inputs = evaluate<Engine>(in, result.probabilities);
{% for place in signal_places %}
  result.score = math::add(result.score, result.probabilities[{{ place }}]);
{% endfor %}
  float highest = result.probabilities[0];
  result.label = {{ encoding.classes[0] }};
{% for class in encoding.classes[1:] %}
  if (!at_most(result.probabilities[{{ loop.index }}], highest)) highest = result.probabilities[{{ loop.index }}], result.label = {{ class }};
{% endfor %}
{% endif %}
  const int steps = static_cast<int>(product(math::clamp(result.score, 0.0f, 1.0f), 16777216.0f));
  result.margin = result.inputs == status::invalid ? -1 : steps - cut_for(in);
  result.pass = result.margin >= 0;
  return result;
}

}  // namespace detail

{% include "classify.cuh" %}
