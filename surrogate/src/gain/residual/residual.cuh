// The residual encoding. K = E + B S^-1, where E is the 6x2 identity and B is P H^T with its top
// block replaced by -V. With s_j = sqrt(S_jj), rho = S_10 / (s_0 s_1) and b_ij = B_ij / s_j, all
// that is left to invert is [[1, rho], [rho, 1]], and the network does that.

// The trained domain: limits on |rho|, and on the factors by which a squared error of the network
// enters the squared error of K and the relative growth of a filtered variance.
constexpr float max_rho = {{ encoding.domain.max_rho | float }};
constexpr float max_amplification = {{ encoding.domain.max_amplification | float }};
constexpr float max_magnification = {{ encoding.domain.max_magnification | float }};

{% include "comparable.cuh" %}

// The network's gain for H = [I 0] and v = (V_00, V_10, V_11). False outside the trained domain,
// or if the caller has found the update not to be `inside`.
template <class Engine, class T>
GAINSMITH_FUNCTION bool approximate(bool inside, const T (&P)[6][6], const float (&v)[3], float (&K)[6][2]) {
  const float p00 = single(P[0][0]), p11 = single(P[1][1]);
  inside &= comparable(p00, v[0]);
  inside &= comparable(p11, v[2]);
  if (!Engine::any(inside)) return false;
  const float r[2] = {reciprocal(root(p00 + v[0])), reciprocal(root(p11 + v[2]))};
  const float rho = product(product(sum(single(P[1][0]), v[1]), r[0]), r[1]), size = magnitude(rho);

  float b[6][2], squares = 0;
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      b[i][j] = product(i < 2 ? negative(v[i + j]) : single(P[i][j]), r[j]);
      squares = fused(b[i][j], b[i][j], squares);
    }
  }
  const float amplification = product(product(product(rho, rho), squares), fused(r[0], r[0], r[1] * r[1]));
  inside &= size <= max_rho && amplification <= max_amplification;
  if (!Engine::any(inside)) return false;

  // Signs and the order of the axes fold each lower row of b into (1, t).
  float feature[5] = {size}, larger[6], smaller[6];
  bool swapped[6];
  GAINSMITH_UNROLL
  for (int i = 2; i < 6; ++i) {
    swapped[i] = !at_most(magnitude(b[i][1]), magnitude(b[i][0]));
    larger[i] = swapped[i] ? b[i][1] : b[i][0];
    smaller[i] = swapped[i] ? b[i][0] : b[i][1];
    const float t = product(smaller[i], reciprocal(maximum(magnitude(larger[i]), 1e-30f)));
    feature[i - 1] = at_most(0.0f, larger[i]) == at_most(0.0f, rho) ? t : -t;
  }

  unsigned codes[input_words];
  float y[outputs];
  encode(feature, codes);
  infer<Engine>(codes, y);

  // The first four outputs belong to the rows (1, 0) and (0, 1), of which the top rows are sums.
  GAINSMITH_UNROLL
  for (int i = 0; i < 2; ++i) {
    GAINSMITH_UNROLL
    for (int j = 0; j < 2; ++j) {
      const float k = fused(product(b[i][1 - j], rho), y[3 - 2 * j], fused(product(b[i][j], size), y[2 * j], b[i][j]));
      K[i][j] = i == j ? fused(k, r[j], 1.0f) : product(k, r[j]);
    }
  }
  GAINSMITH_UNROLL
  for (int i = 2; i < 6; ++i) {
    const float lever = product(larger[i], rho);
    const float along = fused(product(larger[i], size), y[2 * i], larger[i]);
    const float across = fused(lever, y[2 * i + 1], smaller[i]);
    const float k0 = swapped[i] ? across : along, k1 = swapped[i] ? along : across;
    K[i][0] = product(k0, r[0]);
    K[i][1] = product(k1, r[1]);
    // The filtered variance by Joseph's form, which needs no inverse.
    float filtered = fused(k0, fused(b[i][0], -2.0f, fused(rho, k1, k0)), single(P[i][i]));
    filtered = fused(k1, fused(b[i][1], -2.0f, fused(rho, k0, k1)), filtered);
    inside &= at_most(product(lever, lever), product(max_magnification, filtered));
  }
  return inside;
}
