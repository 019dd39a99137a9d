{% set point = encoding.working_point %}
namespace detail {

GAINSMITH_FUNCTION float clamp(float x, float low, float high) { return at_most(x, low) ? low : at_most(x, high) ? x : high; }

{% include "elementary.cuh" %}

// Linear near the centre, and logarithmic in both tails.
GAINSMITH_FUNCTION float compress(float x, float centre, float scale) {
  const float size = logarithm(fused(magnitude(sum(x, -centre)), scale, 1.0f));
  return at_most(centre, x) ? size : negative(size);
}

// What the network reads of a row. An input that is not compressed needs no clamp, since its ramps saturate.
GAINSMITH_FUNCTION void describe(const float (&in)[input_count], float (&feature)[{{ features }}]) {
{% for tail in encoding.tails %}
{% set range = encoding.inputs[loop.index0].range %}
{% if tail %}
  feature[{{ loop.index0 }}] = compress(clamp(in[{{ loop.index0 }}], {{ range[0] | float }}, {{ range[1] | float }}), {{ tail.centre | float }}, {{ tail.scale | float }});
{% else %}
  feature[{{ loop.index0 }}] = in[{{ loop.index0 }}];
{% endif %}
{% endfor %}
}

{% include "ramp.cuh" %}

{% include "cuts.cuh" %}

template <class Engine>
GAINSMITH_FUNCTION decision classify_on(const float (&in)[input_count]) {
  float feature[{{ features }}];
  unsigned codes[input_words];
  int sums[outputs];
  describe(in, feature);
  encode(feature, codes);
  Engine::run(codes, sums);

  bool inside = true, finite = true;
{% for column in encoding.inputs %}
  inside &= at_most({{ column.range[0] | float }}, in[{{ loop.index0 }}]) && at_most(in[{{ loop.index0 }}], {{ column.range[1] | float }});
{% endfor %}
  GAINSMITH_UNROLL
  for (const float x : in) finite &= magnitude(x) <= 3.40282347e38f;
  decision result = {};
  result.inputs = inside ? status::inside : finite ? status::outside : status::invalid;
{% if first_class %}
  result.margin = finite ? sums[0] - cut_for(in) : -1;
  result.pass = result.margin >= 0;
{% endif %}

  // The base-2 logarithm of each output's odds.
  const float odds[outputs] = {
{% for scale in scales %}
      product(fused(static_cast<float>(sums[{{ loop.index0 }}]), {{ scale | float }}, {{ encoding.offsets[loop.index0] | float }}), 1.44269504f),
{% endfor %}
  };
{% if first_class %}
  result.score = finite ? reciprocal(sum(exponential(-clamp(odds[0], -100.0f, 100.0f)), 1.0f)) : 0.0f;
{% endif %}
{% if ranks %}

  // The classes are compared as whole numbers too.
  long long best = 0;
  float highest = 0, total = 0;
{% for factor, term in ranks %}
  if (const long long rank = {{ factor }}ll * sums[{{ first_class + loop.index0 }}] + {{ term }}ll; {{ "true" if loop.first else "finite && rank > best" }}) {
    best = rank, highest = odds[{{ first_class + loop.index0 }}], result.label = {{ encoding.classes[loop.index0] }};
  }
{% endfor %}
  GAINSMITH_UNROLL
  for (int k = 0; k < class_count; ++k) {
    total = sum(total, result.probabilities[k] = exponential(clamp(sum(odds[k{{ " + 1" if first_class }}], -highest), -125.0f, 1.0f)));
  }
  GAINSMITH_UNROLL
  for (float& share : result.probabilities) share = finite ? product(share, reciprocal(total)) : 0.0f;
{% if not first_class %}
  result.score = {{ "sum(" * (signal_places | length - 1) }}result.probabilities[{{ signal_places[0] }}]{% for place in signal_places[1:] %}, result.probabilities[{{ place }}]){% endfor %};
  result.margin = finite ? static_cast<int>(product(result.score, 16777216.0f)) - cut_for(in) : -1;
  result.pass = result.margin >= 0;
{% endif %}
{% else %}
  result.label = result.score > 0.5f ? {{ signal[0] }} : {{ encoding.classes | reject("eq", signal[0]) | first }};
{% endif %}
  return result;
}

}  // namespace detail

{% include "classify.cuh" %}
