// AMD's two dot products as its manuals define them, so that a header's code for those GPUs can run on a host.
#pragma once

inline int __builtin_amdgcn_sudot4(bool a_is_signed, int a, bool b_is_signed, int b, int total, bool) {
  const auto byte = [](bool is_signed, int word, int k) {
    const int value = word >> 8 * k & 0xff;
    return is_signed && value > 127 ? value - 256 : value;
  };
  for (int k = 0; k < 4; ++k) total += byte(a_is_signed, a, k) * byte(b_is_signed, b, k);
  return total;
}

inline int __builtin_amdgcn_sdot4(int a, int b, int total, bool clamps) {
  return __builtin_amdgcn_sudot4(true, a, true, b, total, clamps);
}
