// The header's multiply-add against the library's, where rounding twice would differ and at random.

#include <cstdio>
#include <cstring>
#include <random>

#include "kalman_gain.cuh"

int main() {
  std::mt19937 random;
  long failures = 0, traps = 0;
  const auto check = [&](float a, float b, float c) {
    const float found = kalman_gain::detail::fused(a, b, c), right = std::fma(a, b, c);
    failures += std::isnan(right) ? !std::isnan(found) : std::memcmp(&found, &right, sizeof found) != 0;
    traps += std::isfinite(right) && static_cast<float>(static_cast<double>(a) * b + c) != right;
  };
  const auto any = [&] {
    const auto bits = static_cast<unsigned>(random());
    float x;
    return std::memcpy(&x, &bits, sizeof x), x;
  };
  for (int k = 0; k < 2'000'000; ++k) {
    const float a = any(), b = any(), c = any();
    check(a, b, c), check(a, b, -a * b), check(a, 1, c);
    // A product that falls short of half of c's last place by less than a double can hold. c may be denormal.
    const float last_place = std::nextafter(std::fabs(c), INFINITY) - std::fabs(c);
    const float tiny = std::ldexp(1.0f, -16 - k % 8), scale = std::fabs(c) < 1 ? 0x1p40f : 1;
    check(last_place * scale * (1 + tiny), std::copysign(0.5f, a) / scale * (1 - tiny), c);
  }
  const float edges[] = {0.0f, -0.0f, 1, -1, 1e-45f, 3.4028235e38f, -3.4028235e38f, INFINITY, -INFINITY, NAN};
  for (int k = 0; k < 1000; ++k) check(edges[k % 10], edges[k / 10 % 10], edges[k / 100]);
  std::printf("%ld failures, where rounding twice has %ld\n", failures, traps);
  return failures != 0 || traps < 100'000;
}
