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

// The least accumulator that passes in a row's bin.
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
  result.score = result.probabilities[{{ signal_class }}];
  result.margin = finite ? static_cast<int>(product(result.score, 16777216.0f)) - cut_for(in) : -1;
  result.pass = result.margin >= 0;
{% endif %}
{% else %}
  result.label = result.score > 0.5f ? {{ encoding.signal }} : {{ encoding.classes | reject("eq", encoding.signal) | first }};
{% endif %}
  return result;
}

}  // namespace detail

[[nodiscard]] GAINSMITH_FUNCTION decision classify(const float (&in)[input_count]) {
  return detail::classify_on<detail::per_thread>(in);
}

#ifdef __CUDACC__
// The same bits as classify(), from tensor cores. All 32 threads of a warp must call it together, each
// with inputs of its own.
template <class Engine = detail::per_warp>
[[nodiscard]] __device__ __forceinline__ decision warp_classify(const float (&in)[input_count]) {
  return detail::classify_on<Engine>(in);
}
#endif

// The same as a type, for a template's argument.
struct model {
  static GAINSMITH_FUNCTION decision of(const float (&in)[input_count]) { return classify(in); }
};
