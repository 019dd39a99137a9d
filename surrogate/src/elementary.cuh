// A logarithm and an exponential that give the same bits everywhere, which those of the maths
// libraries do not.
#if defined(__CUDACC__) && defined(__CUDA_ARCH__)
GAINSMITH_FUNCTION int bits_of(float x) { return __float_as_int(x); }
GAINSMITH_FUNCTION float from_bits(int bits) { return __int_as_float(bits); }
#else
GAINSMITH_FUNCTION int bits_of(float x) {
  int bits = 0;
  __builtin_memcpy(&bits, &x, sizeof bits);
  return bits;
}
GAINSMITH_FUNCTION float from_bits(int bits) {
  float x = 0;
  __builtin_memcpy(&x, &bits, sizeof x);
  return x;
}
#endif

// Base 2. x = 2^exponent m with m between sqrt(1/2) and sqrt(2), and ln m = 2 atanh s.
GAINSMITH_FUNCTION float logarithm(float x) {
  const int exponent = (bits_of(x) - 0x3f3504f3) >> 23;
  const float m = from_bits(bits_of(x) - exponent * (1 << 23));
  const float s = (m - 1.0f) * reciprocal(m + 1.0f), s2 = s * s;
  const float series = fused(fused(fused(1.0f / 7, s2, 0.2f), s2, 1.0f / 3), s2, 1.0f);
  return fused(s * series, 2 * 1.44269504f, static_cast<float>(exponent));
}

// 2^x, with x held to where that is a normal number.
GAINSMITH_FUNCTION float exponential(float x) {
  x = clamp(x, -125.0f, 127.0f);
  const int biased = static_cast<int>(x + 127.5f);
  const float rest = (x - static_cast<float>(biased - 127)) * 0.693147181f;
  float series = fused(fused(1.0f / 720, rest, 1.0f / 120), rest, 1.0f / 24);
  series = fused(fused(fused(fused(series, rest, 1.0f / 6), rest, 0.5f), rest, 1.0f), rest, 1.0f);
  return series * from_bits(biased << 23);
}
