{% set x_parameter = "const T (&x)[6], " if kind == "raw" else "" %}
{% set x = "x, " if kind == "raw" else "" %}
namespace detail {

{% include "ramp.cuh" %}

{% include kind ~ ".cuh" %}

// row[index], without the run-time index that would move the caller's matrix out of registers.
template <class T>
GAINSMITH_FUNCTION T pick(const T (&row)[6], int index) {
  T value = row[0];
  GAINSMITH_UNROLL
  for (int k = 1; k < 6; ++k) value = index == k ? row[k] : value;
  return value;
}

template <class T>
GAINSMITH_FUNCTION T signed_by(int sign, T value) {
  return sign < 0 ? negative(value) : value;
}

GAINSMITH_FUNCTION bool is_row(int index, int sign) {
  return index >= 0 && index < 6 && (sign == 1 || sign == -1);
}

// The closed form, by the LDL^T factors of S, which cannot overflow as its determinant can.
template <class T>
GAINSMITH_FUNCTION status exact(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  const bool two = h.dim == 2;
  T first[6], second[6];  // The columns of P H^T.
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    first[i] = signed_by(h.sign[0], pick(P[i], h.index[0]));
    second[i] = two ? signed_by(h.sign[1], pick(P[i], h.index[1])) : T(0);
  }
  // A one-dimensional hit is solved as if it had a second coordinate that tells nothing.
  const T p00 = signed_by(h.sign[0], pick(first, h.index[0])), v00 = V[0][0];
  const T p10 = two ? signed_by(h.sign[1], pick(first, h.index[1])) : T(0), v10 = two ? V[1][0] : T(0);
  const T p11 = two ? signed_by(h.sign[1], pick(second, h.index[1])) : T(0), v11 = two ? V[1][1] : T(1);
  const T s00 = p00 + v00, inverse0 = T(1) / s00, slope = (p10 + v10) * inverse0;
  const T rest = p11 + v11 - slope * (p10 + v10), inverse1 = T(1) / rest;

  T finite = T(0) * s00 + T(0) * rest;  // Stays zero unless a number is NaN or infinite.
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    // A measured parameter's row is also +-(I - V S^-1), which keeps its digits where P >> V.
    const int e0 = i == h.index[0] && p00 > v00 ? h.sign[0] : 0;
    const int e1 = two && i == h.index[1] && p11 > v11 ? h.sign[1] : 0;
    const T b0 = e0 ? signed_by(-e0, v00) : e1 ? signed_by(-e1, v10) : first[i];
    const T b1 = e0 ? signed_by(-e0, v10) : e1 ? signed_by(-e1, v11) : second[i];
    const T k1 = (b1 - slope * b0) * inverse1;
    K[i][0] = T(e0) + (b0 * inverse0 - slope * k1);
    K[i][1] = T(e1) + k1;
    finite += T(0) * K[i][0] + T(0) * K[i][1];
  }
  const bool projects = is_row(h.index[0], h.sign[0]) &&
                        (two ? is_row(h.index[1], h.sign[1]) && h.index[0] != h.index[1] : h.dim == 1);
  const bool variances = at_most(T(0), p00) && at_most(T(0), p11) && at_most(T(0), v00) && at_most(T(0), v11);
  if (projects && finite == 0 && variances && s00 > 0 && rest > 0) return status::exact;
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) K[i][0] = K[i][1] = T(0);
  return status::invalid;
}

template <class Engine, class T>
GAINSMITH_FUNCTION status gain_on({{ x_parameter }}const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  // The network knows H = [I 0]. Swapped and negated axes are undone in V, and redone in K.
  const bool swapped = h.index[0] == 1;
  const bool is_local = h.dim == 2 && h.index[0] == (swapped ? 1 : 0) && h.index[1] == (swapped ? 0 : 1) &&
                        is_row(0, h.sign[0]) && is_row(0, h.sign[1]);
  if (Engine::any(is_local)) {
    const int sign = h.sign[0] == h.sign[1] ? 1 : -1;
    const float v00 = single(V[0][0]), v10 = signed_by(sign, single(V[1][0])), v11 = single(V[1][1]);
    const float v[3] = {swapped ? v11 : v00, v10, swapped ? v00 : v11};
    float local[6][2];
    if (approximate<Engine>(is_local, {{ x }}P, v, local)) {
      GAINSMITH_UNROLL
      for (int i = 0; i < 6; ++i) {
        K[i][0] = convert<T>(signed_by(h.sign[0], swapped ? local[i][1] : local[i][0]));
        K[i][1] = convert<T>(signed_by(h.sign[1], swapped ? local[i][0] : local[i][1]));
      }
      return status::network;
    }
  }
  return exact(P, h, V, K);
}
{% if kind == "raw" %}

// With x held at its mean in training.
template <class Engine, class T>
GAINSMITH_FUNCTION status gain_on(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  const T x[6] = {
{% for mean in encoding.mean_x %}
      T({{ mean | float }}),
{% endfor %}
  };
  return gain_on<Engine>(x, P, h, V, K);
}
{% endif %}

}  // namespace detail
{% macro overloads(function, qualifier, engine) %}
{% if kind == "raw" %}
template <class T>
[[nodiscard]] {{ qualifier }} status {{ function }}(
    const T (&x)[6], const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  return detail::gain_on<detail::{{ engine }}>(x, P, h, V, K);
}

// The same with x held at its mean in training. The accuracy above was measured with the true x.
{% endif %}
template <class T>
[[nodiscard]] {{ qualifier }} status {{ function }}(const T (&P)[6][6], projection h, const T (&V)[2][2], T (&K)[6][2]) {
  return detail::gain_on<detail::{{ engine }}>(P, h, V, K);
}

// The same for H = [I 0].
template <class T>
[[nodiscard]] {{ qualifier }} status {{ function }}(const T (&P)[6][6], const T (&V)[2][2], T (&K)[6][2]) {
  return {{ function }}(P, projection{2, {0, 1}, {1, 1}}, V, K);
}
{%- endmacro %}

// K = P H^T (H P H^T + V)^-1, for T = float or double. Matrices are indexed [row][column].
// A one-dimensional hit reads V[0][0] alone, and gets a zero second column.
{{ overloads("gain", "GAINSMITH_FUNCTION", "per_thread") }}

#ifdef __CUDACC__
// The same bits as gain(), from tensor cores. All 32 threads of a warp must call it together, each
// with an update of its own. A thread that has none can pass zeros.
{{ overloads("warp_gain", "__device__ __forceinline__", "per_warp") }}
#endif
{% if kind == "compact" %}
{% include "weight.cuh" %}
{% endif %}
