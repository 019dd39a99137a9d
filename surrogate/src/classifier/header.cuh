{% extends "frame.cuh" %}
{% block title %}A classifier of {{ encoding.inputs | length }} input{{ "s" if encoding.inputs | length > 1 }}{% endblock %}
{% block usage %}
//   float in[{{ encoding.inputs | length }}];
//   if ({{ name }}::classify(in).pass) { /* take it for signal */ }
//
{% for column in encoding.inputs %}
// in[{{ loop.index0 }}]:  {{ column.name | comment }}, trained from {{ column.range[0] | number }} to {{ column.range[1] | number }}{{ ", for the cut alone" if loop.index0 >= features }}
{% endfor %}
// Signal: {{ encoding.targets[0].name | comment }} = {{ signal | join(" or ") }}. {{ "The cuts are set to keep " ~ wanted ~ " of it." if wanted else "The cuts are those that were given." if encoding.working_point.given is defined else "A row passes from a score of 0.5 on." }}
{% endblock %}
{% block notes %}
{% if tested %}
// Accuracy: {{ tested[0] }} of the signal and {{ tested[1] }} of the background pass among its test rows
{% endif %}
//
// On the host, -ffast-math removes the check for NaN.
{% endblock %}
{% block types %}
inline constexpr int input_count = {{ encoding.inputs | length }}, class_count = {{ encoding.classes | length }};

enum class status {
  inside,   // Every input lies in its trained range.
  outside,  // One does not{{ "" if graph is defined else ", and the network has read the nearest point that does" }}.
  invalid,  // {{ invalid | default("One is NaN or infinite") }}. The row does not pass, and its probabilities are zero.
};

// The compiler drops the work for each member that is not read.
struct decision {
  status inputs;
  bool pass;    // Whether `margin` is not negative.
  int margin;   // {{ "The network's accumulator" if first_class else "2^24 times the score," }} less the cut of this row's bin.
  float score;  // The probability of the signal.
  int label;    // The likeliest class.
{% if encoding.classes | length > 2 %}
  float probabilities[class_count];  // Of {{ encoding.classes | join(", ") }}.
{% endif %}
};
{% endblock %}
{% block functions %}
{% include "classifier.cuh" %}
{% endblock %}
