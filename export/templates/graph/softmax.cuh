template <int Count>
GAINSMITH_FUNCTION void softmax(const float* logits, float* shares) {
  float highest = logits[0], total = 0;
  GAINSMITH_UNROLL
  for (int k = 1; k < Count; ++k) highest = math::greatest(highest, logits[k]);
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) total = math::add(total, shares[k] = math::exp(math::subtract(logits[k], highest)));
  const float scale = math::divide(1.0f, total);
  GAINSMITH_UNROLL
  for (int k = 0; k < Count; ++k) shares[k] = math::multiply(shares[k], scale);
}
