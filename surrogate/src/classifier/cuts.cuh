// The cut in a row's bin.
GAINSMITH_FUNCTION int cut_for([[maybe_unused]] const float (&in)[input_count]) {
  [[maybe_unused]] int bin = 0;
{% for axis in point.axes %}
  bin = {{ axis.edges | length + 1 }} * bin{% for edge in axis.edges %} + at_most({{ edge | float }}, in[{{ axis.input }}]){% endfor %};
{% endfor %}
  int cut = {{ point.cuts[0] }};
{% for cut in point.cuts[1:] %}
  cut = bin == {{ loop.index }} ? {{ cut }} : cut;
{% endfor %}
  return cut;
}
