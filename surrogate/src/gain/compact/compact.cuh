// The compact encoding. K = E + B S^-1, where E is the 6x2 identity and B is P H^T with its top
// block replaced by -V. With rho^2 = S_10^2 / (S_00 S_11), S^-1 is the factor 1 + rho^2 y times a
// matrix that needs no inverse. The network reads rho^2 and gives y = 1 / (1 - rho^2), and no more.

// The trained domain: limits on rho^2, and on the factor by which a squared error of y enters the
// relative growth of a filtered variance.
constexpr float max_rho_squared = {{ encoding.max_rho_squared | float }};
constexpr float max_magnification = {{ encoding.max_magnification | float }};

{% include "comparable.cuh" %}

// S = H P H^T + V, and W, which stands for its inverse. Each is held as its elements 00, 10 and 11.
struct innovation {
  float s[3], w[3], scale[2], rho_squared;

  // False outside the trained domain, or if the caller has found the update not to be `inside`.
  template <class Engine>
  GAINSMITH_FUNCTION bool weigh(bool inside, const float (&p)[3], const float (&v)[3]) {
    inside &= comparable(p[0], v[0]);
    inside &= comparable(p[2], v[2]);
    s[0] = sum(p[0], v[0]), s[1] = sum(p[1], v[1]), s[2] = sum(p[2], v[2]);
    scale[0] = reciprocal(s[0]), scale[1] = reciprocal(s[2]);
    const float slope = product(s[1], scale[0]);
    const float feature[1] = {rho_squared = product(slope, product(s[1], scale[1]))};
    inside &= at_most(rho_squared, max_rho_squared);

    unsigned codes[input_words];
    float y[outputs];
    encode(feature, codes);
    infer<Engine>(codes, y);
    const float factor = fused(rho_squared, y[0], 1.0f);
    w[0] = product(factor, scale[0]), w[2] = product(factor, scale[1]);
    w[1] = product(negative(slope), w[2]);
    return inside;
  }
};

// The network's gain for H = [I 0] and v = (V_00, V_10, V_11). False as above.
template <class Engine, class T>
GAINSMITH_FUNCTION bool approximate(bool inside, const T (&P)[6][6], const float (&v)[3], float (&K)[6][2]) {
  innovation n = {};
  inside = n.weigh<Engine>(inside, {single(P[0][0]), single(P[1][0]), single(P[1][1])}, v);
  const float lever = product(n.rho_squared, n.rho_squared);
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    const float b0 = i < 2 ? negative(v[i]) : single(P[i][0]), b1 = i < 2 ? negative(v[i + 1]) : single(P[i][1]);
    const float k0 = K[i][0] = fused(b0, n.w[0], fused(b1, n.w[1], i == 0 ? 1.0f : 0.0f));
    const float k1 = K[i][1] = fused(b0, n.w[1], fused(b1, n.w[2], i == 1 ? 1.0f : 0.0f));
    if (i < 2) continue;
    // The filtered variance by Joseph's form, which needs no inverse.
    const float variance = single(P[i][i]);
    const float first = fused(fused(k1, n.s[1], negative(b0)), 2.0f, product(k0, n.s[0]));
    const float filtered = fused(k1, fused(b1, -2.0f, product(k1, n.s[2])), fused(k0, first, variance));
    inside &= at_most(product(lever, variance), product(max_magnification, filtered)) && filtered <= 1e30f;
  }
  return inside;
}
