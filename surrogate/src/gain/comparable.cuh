// A float holds K_jj to 1e-7 only, which must be small beside both sqrt(P/V) and sqrt(V/P).
GAINSMITH_FUNCTION bool comparable(float p, float v) {
  return v > 1e-20f && v < 1e20f && p <= 1e10f * v && v <= 1e6f * p;
}
