// The raw encoding: the network reads x, the upper triangle of P, and V, and its outputs are K.

// The network's gain for H = [I 0] and v = (V_00, V_10, V_11). False outside the trained domain,
// or if the caller has found the update not to be `inside`.
template <class Engine, class T>
GAINSMITH_FUNCTION bool approximate(bool inside, const T (&x)[6], const T (&P)[6][6], const float (&v)[3],
                                    float (&K)[6][2]) {
  constexpr float domain[30][2] = {
{% for low, high in encoding.domain %}
      { {{- low | float }}, {{ high | float -}} },
{% endfor %}
  };
  float feature[30];
  GAINSMITH_UNROLL
  for (int i = 0; i < 6; ++i) {
    feature[i] = single(x[i]);
    if (i < 3) feature[27 + i] = v[i];
    GAINSMITH_UNROLL
    for (int j = 0; j < 6; ++j) {
      if (j >= i) feature[6 + i * (11 - i) / 2 + j] = single(P[j][i]);
    }
  }
  const float s00 = sum(feature[6], v[0]), s10 = sum(feature[7], v[1]), s11 = sum(feature[12], v[2]);
  inside &= at_most(0.0f, feature[6]) && at_most(0.0f, feature[12]) && at_most(0.0f, v[0]) && at_most(0.0f, v[2]) &&
            !at_most(product(s00, s11), product(s10, s10));
  GAINSMITH_UNROLL
  for (int k = 0; k < 30; ++k) inside &= at_most(domain[k][0], feature[k]) && at_most(feature[k], domain[k][1]);
  if (!Engine::any(inside)) return false;

  unsigned codes[input_words];
  float y[outputs];
  encode(feature, codes);
  infer<Engine>(codes, y);
  GAINSMITH_UNROLL
  for (int k = 0; k < outputs; ++k) K[k / 2][k % 2] = y[k];
  return inside;
}
