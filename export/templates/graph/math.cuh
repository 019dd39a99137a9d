{% macro polynomial(name, x) %}{{ "fused(" * (polynomials[name] | length - 1) }}{{ polynomials[name][0] | float }}{% for c in polynomials[name][1:] %}, {{ x }}, {{ c | float }}){% endfor %}{% endmacro %}
// The functions of single numbers. They give the same bits everywhere, which those of the maths libraries do not.
namespace math {

#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
GAINSMITH_FUNCTION unsigned bits_of(float x) { return __float_as_uint(x); }
GAINSMITH_FUNCTION float from_bits(unsigned bits) { return __uint_as_float(bits); }
#else
GAINSMITH_FUNCTION unsigned bits_of(float x) { unsigned bits = 0; __builtin_memcpy(&bits, &x, sizeof bits); return bits; }
GAINSMITH_FUNCTION float from_bits(unsigned bits) { float x = 0; __builtin_memcpy(&x, &bits, sizeof x); return x; }
#endif

GAINSMITH_FUNCTION bool holds(float a, float b) { return detail::at_most(a, b); }
GAINSMITH_FUNCTION bool is_finite(float x) { return magnitude(x) <= 3.40282347e38f; }

#ifdef __CUDA_ARCH__
GAINSMITH_FUNCTION float add(float a, float b) { asm("add.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GAINSMITH_FUNCTION float subtract(float a, float b) { asm("sub.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GAINSMITH_FUNCTION float divide(float a, float b) { asm("div.rn.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GAINSMITH_FUNCTION float square_root(float x) { asm("sqrt.rn.f32 %0, %0;" : "+f"(x)); return x; }
GAINSMITH_FUNCTION float nearest(float x) { asm("cvt.rni.f32.f32 %0, %0;" : "+f"(x)); return x; }
GAINSMITH_FUNCTION float floor(float x) { asm("cvt.rmi.f32.f32 %0, %0;" : "+f"(x)); return x; }
#else
GAINSMITH_FUNCTION float add(float a, float b) { return a + b; }
GAINSMITH_FUNCTION float subtract(float a, float b) { return a - b; }
GAINSMITH_FUNCTION float divide(float a, float b) { return a / b; }
GAINSMITH_FUNCTION float square_root(float x) { return std::sqrt(x); }
GAINSMITH_FUNCTION float nearest(float x) { return std::rint(x); }
GAINSMITH_FUNCTION float floor(float x) { return std::floor(x); }
#endif
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
GAINSMITH_FUNCTION float least(float a, float b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GAINSMITH_FUNCTION float greatest(float a, float b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
GAINSMITH_FUNCTION float relu(float x) { return greatest(x, 0.0f); }
#else
GAINSMITH_FUNCTION float least(float a, float b) { return holds(b, a) | !holds(b, b) ? b : a; }
GAINSMITH_FUNCTION float greatest(float a, float b) { return holds(a, b) | !holds(b, b) ? b : a; }
GAINSMITH_FUNCTION float relu(float x) { return from_bits(bits_of(x) & (holds(x, 0.0f) - 1u)); }
#endif

// The zero keeps a compiler from fusing the product with a later sum.
GAINSMITH_FUNCTION float multiply(float a, float b) { return fused(a, b, 0.0f); }
GAINSMITH_FUNCTION float multiply_add(float a, float b, float c) { return fused(a, b, c); }
GAINSMITH_FUNCTION float absolute(float x) { return magnitude(x); }
GAINSMITH_FUNCTION float at_most(float a, float b) { return holds(a, b) ? 1.0f : 0.0f; }
GAINSMITH_FUNCTION float less(float a, float b) { return holds(a, b) && !holds(b, a) ? 1.0f : 0.0f; }
GAINSMITH_FUNCTION float equal(float a, float b) { return holds(a, b) && holds(b, a) ? 1.0f : 0.0f; }
GAINSMITH_FUNCTION float is_missing(float x) { return holds(x, x) ? 0.0f : 1.0f; }
GAINSMITH_FUNCTION float select(float truth, float a, float b) { return truth < 0.5f ? b : a; }
GAINSMITH_FUNCTION float clamp(float x, float low, float high) { return least(greatest(x, low), high); }

// A sum with this is rounded to a whole number, which its lowest bits then hold.
constexpr float rounder = 12582912.0f;

GAINSMITH_FUNCTION float exp(float x) {
  x = clamp(x, -87.0f, 89.0f);
  const float rounded = fused(x, 1.442695f, rounder), power = subtract(rounded, rounder);
  const float r = fused(power, 1.9046542e-9f, fused(power, -0.6931472f, x));
  return multiply({{ polynomial("exp", "r") }}, from_bits((bits_of(rounded) + 127) << 23));
}

GAINSMITH_FUNCTION float sigmoid(float x) { return reciprocal(add(exp(least(negative(x), 80.0f)), 1.0f)); }
{% if "log" in graph.functions %}

// x = 2^exponent m with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh s.
GAINSMITH_FUNCTION float log(float x) {
  const bool is_tiny = holds(x, 1.17549435e-38f);
  const unsigned bits = bits_of(is_tiny ? multiply(x, 16777216.0f) : x) & 0x7fffffff;
  const int exponent = (static_cast<int>(bits) - 0x3f3504f3) >> 23;
  const float m = from_bits(bits - (static_cast<unsigned>(exponent) << 23));
  const float s = multiply(subtract(m, 1.0f), reciprocal(add(m, 1.0f))), s2 = multiply(s, s);
  const float value = fused(static_cast<float>(exponent - (is_tiny ? 24 : 0)), 0.6931472f, multiply(s, {{ polynomial("atanh", "s2") }}));
  return holds(x, 0.0f) ? from_bits(holds(0.0f, x) ? 0xff800000 : 0x7fc00000) : is_finite(x) ? value : x;
}
{% endif %}
{% for function, end in [("tanh", "7.9f"), ("erf", "4.0f")] if function in graph.functions %}

GAINSMITH_FUNCTION float {{ function }}(float x) {
  x = clamp(x, -{{ end }}, {{ end }});
  const float x2 = multiply(x, x);
  const float above = {{ polynomial(function ~ "_above", "x2") }};
  return multiply(multiply(x, above), reciprocal({{ polynomial(function ~ "_below", "x2") }}));
}
{% endfor %}
{% if "sin" in graph.functions or "cos" in graph.functions %}

// sin(x + turn pi)
GAINSMITH_FUNCTION float turned_sine(float x, float turn) {
  const float rounded = add(fused(x, 0.31830987f, turn), rounder), halves = subtract(subtract(rounded, rounder), turn);
  const float r = fused(halves, 8.742278e-8f, fused(halves, -3.1415927f, x)), r2 = multiply(r, r);
  return from_bits(bits_of(multiply(r, {{ polynomial("sin", "r2") }})) ^ bits_of(rounded) << 31);
}
GAINSMITH_FUNCTION float sin(float x) { return turned_sine(x, 0.0f); }
GAINSMITH_FUNCTION float cos(float x) { return turned_sine(x, 0.5f); }
{% endif %}
{% if "atan" in graph.functions %}

GAINSMITH_FUNCTION float atan(float x) {
  const float size = least(magnitude(x), 1e30f), t = holds(size, 1.0f) ? size : reciprocal(size), t2 = multiply(t, t);
  const float angle = multiply(t, {{ polynomial("atan", "t2") }});
  return from_bits(bits_of(holds(size, 1.0f) ? angle : subtract(1.5707964f, angle)) ^ (bits_of(x) & 0x80000000));
}
{% endif %}

}  // namespace math
