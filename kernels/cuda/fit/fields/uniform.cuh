// Uniform fields, and what every field provides.
//
// A field has `bool at(vec3 position, sample& out) const`, which is false where it has no value,
// and says whether it is `uniform`. A sample holds `value` in GeV/(e mm) and, unless the field is
// uniform, `gradient`.
#pragma once

#include "../formulas/vector.cuh"

namespace gainsmith::fit {

// One tesla in GeV/(e mm).
constexpr float tesla_unit = 0.000299792458f;

struct field_sample {
  vec3 value;
  vec3 gradient[3];  // The derivatives of the value by x, y and z.
};

struct uniform_field {
  vec3 tesla;

  static constexpr bool uniform = true;
  struct sample {
    vec3 value;
  };

  GAINSMITH_INLINE bool at(vec3, sample& out) const {
    out.value = tesla * tesla_unit;
    return true;
  }
};

// The usual uniform field, for which every kernel has less to do.
struct field_along_z {
  float tesla;

  static constexpr bool uniform = true;
  struct sample {
    detail::z_vector value;
  };

  GAINSMITH_INLINE bool at(vec3, sample& out) const {
    out.value = {tesla * tesla_unit};
    return true;
  }
};

}  // namespace gainsmith::fit
