// Each input climbs from code 0 to code 255 over an interval of one feature.
GAINSMITH_FUNCTION void encode(const float (&feature)[{{ features }}], unsigned (&codes)[input_words]) {
  const int levels[4 * input_words] = {
{% for ramp in encoding.ramps %}
      truncate(fused(feature[{{ ramp.feature }}], {{ ramp.scale | float }}, {{ ramp.offset | float }})),
{% endfor %}
  };
  pack(levels, codes);
}
