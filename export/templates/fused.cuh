#if defined(__x86_64__) && defined(__GNUC__) && !defined(__FMA__) && !defined(__AMDGCN__) && !defined(__SYCL_DEVICE_ONLY__)
// Without the instruction, std::fma is a call of the library. In double the product is exact. A sum that was
// rounded onto a float, or onto the middle between two, is moved toward the true one, so that rounding it
// again gives what rounding once would.
GAINSMITH_FUNCTION float fused(float a, float b, float c) {
  const double exact = static_cast<double>(a) * b;
  double total = exact + c;
  const double part = total - exact, lost = (exact - (total - part)) + (c - part);
  unsigned long long bits;
  __builtin_memcpy(&bits, &total, sizeof bits);
  if (__builtin_expect((bits & 0xfffffff) == 0 && std::fabs(lost) > 0, 0)) {
    bits = (lost > 0) == (total > 0) ? bits + 1 : bits - 1;
    __builtin_memcpy(&total, &bits, sizeof bits);
  }
  return static_cast<float>(total);
}
#else
GAINSMITH_FUNCTION float fused(float a, float b, float c) { return std::fma(a, b, c); }
#endif
