{% extends "frame.cuh" %}
{% block title %}A function of {{ features }} input{{ "s" if features > 1 }}{% endblock %}
{% block usage %}
//   float in[{{ features }}], out[{{ encoding.targets | length }}];
//   if ({{ name }}::infer(in, out) != {{ name }}::status::inside) { /* not trained for this */ }
//
{% for column in encoding.inputs %}
// in[{{ loop.index0 }}]:  {{ column.name | comment }}, trained from {{ column.range[0] | number }} to {{ column.range[1] | number }}{{ ", logarithmic" if column.logarithmic }}
{% endfor %}
{% for column in encoding.targets %}
// out[{{ loop.index0 }}]: {{ column.name | comment }}{{ ", logarithmic" if column.logarithmic }}{% if errors[loop.index0] is defined %}, with an rms error of {{ errors[loop.index0] }} of its range on the test rows{% endif +%}
{% endfor %}
{% endblock %}
{% block notes %}
//
// On the host, -ffast-math removes the check for NaN.
{% endblock %}
{% block types %}
inline constexpr int input_count = {{ features }}, output_count = {{ encoding.targets | length }};

enum class status {
  inside,   // Every input lies in its trained range.
  outside,  // One does not{{ "" if graph is defined else ", and the outputs are those of the nearest point that does" }}.
  invalid,  // {{ invalid | default("One is NaN or infinite") }}, and the outputs are zero.
};
{% endblock %}
{% block functions %}
{% include "table.cuh" %}
{% endblock %}
