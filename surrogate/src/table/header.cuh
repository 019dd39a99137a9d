{% extends "frame.cuh" %}
{% set targets = encoding.targets | length %}
{% set output_count = targets * (2 if mixture is defined else 1) %}
{% block title %}A function of {{ features }} input{{ "s" if features > 1 }}{% endblock %}
{% block usage %}
//   float in[{{ features }}], out[{{ output_count }}];
//   if ({{ name }}::infer(in, out) != {{ name }}::status::inside) { /* not trained for this */ }
//
{% for column in encoding.inputs %}
// in[{{ loop.index0 }}]:  {{ column.name | comment }}, trained from {{ column.range[0] | number }} to {{ column.range[1] | number }}{{ ", logarithmic" if column.logarithmic }}
{% endfor %}
{% for column in encoding.targets %}
// out[{{ loop.index0 }}]: {{ column.name | comment }}{{ ", logarithmic" if column.logarithmic }}{% if mixture is undefined and errors[loop.index0] is defined %}, with an rms error of {{ errors[loop.index0] }} of its range on the test rows{% endif +%}
{% endfor %}
{% for column in encoding.targets if mixture is defined %}
{% set count = encoding.components[loop.index0] %}
// out[{{ targets + loop.index0 }}]: the sigma of {{ column.name | comment }}, from {{ "one Gaussian" if count == 1 else count ~ " Gaussians" }}
{% endfor %}
{% endblock %}
{% block notes %}
//
// On the host, -ffast-math removes the check for NaN.
{% endblock %}
{% block types %}
inline constexpr int input_count = {{ features }}, output_count = {{ output_count }};
{% if mixture is defined %}
// infer() gives the median of each target, and then the sigma of each: the median +- sigma holds 68.27%.
inline constexpr int target_count = {{ targets }}, component_count = {{ encoding.components | max }};

// One Gaussian of a target's distribution, in the target's units. For a logarithmic target it is one of ln(target).
struct component {
  float weight, mean, width;
};
{% endif %}

enum class status {
  inside,   // Every input lies in its trained range.
  outside,  // One does not{{ "" if graph is defined else ", and the outputs are those of the nearest point that does" }}.
  invalid,  // {{ invalid | default("One is NaN or infinite") }}, and the outputs are zero.
};
{% endblock %}
{% block functions %}
{% include "table.cuh" %}
{% endblock %}
