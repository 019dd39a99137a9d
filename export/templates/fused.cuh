#if defined(__x86_64__) && defined(__GNUC__) && !defined(__FMA__) && !defined(__AMDGCN__) && !defined(__SYCL_DEVICE_ONLY__)
// Without -mfma, std::fma is a call of the library. In double the product is exact. A sum that was rounded onto a
// float, or onto the middle between two, is moved toward the true one, so that rounding it again gives what
// rounding once would.
GAINSMITH_FUNCTION float fused_in_double(float a, float b, float c) {
  const double exact = convert<double>(a) * convert<double>(b), addend = convert<double>(c);
  double total = exact + addend;
  const double part = total - exact, lost = (exact - (total - part)) + (addend - part);
  unsigned long long bits;
  __builtin_memcpy(&bits, &total, sizeof bits);
  if (__builtin_expect((bits & 0xfffffff) == 0 && std::fabs(lost) > 0, 0)) {
    bits = (lost > 0) == (total > 0) ? bits + 1 : bits - 1;
    __builtin_memcpy(&total, &bits, sizeof bits);
  }
  return convert<float>(total);
}
GAINSMITH_FUNCTION float fused(float a, float b, float c) {
  // Under these a compiler may make a GPU's code of the same text.
#if !defined(_OPENMP) && !defined(_OPENACC) && !defined(__NVCOMPILER)
  if (__builtin_expect(__builtin_cpu_supports("fma") != 0, 1)) {
    __asm__ volatile("vfmadd231ss {{ "{%2, %1, %0|%0, %1, %2}" }}" : "+x"(c) : "x"(a), "x"(b));
    return c;
  }
#endif
  return fused_in_double(a, b, c);
}
#else
GAINSMITH_FUNCTION float fused(float a, float b, float c) { return std::fma(a, b, c); }
#endif
