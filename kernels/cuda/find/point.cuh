// A pixel hit as a point in space.
#pragma once

#include "tables.cuh"

namespace gainsmith::find {

// atan(x) / x, to 2e-4 at 1.
GAINSMITH_FN float arctangent_ratio(float x) {
  const float a = x * x;
  return (945 + a * (735 + 64 * a)) / (945 + a * (1050 + 225 * a));
}

// atan2 to 2e-4.
GAINSMITH_FN float azimuth(float x, float y) {
  const float tangent = fminf(fabsf(x), fabsf(y)) / fmaxf(fmaxf(fabsf(x), fabsf(y)), 1e-30f);
  float angle = tangent * arctangent_ratio(tangent);
  if (fabsf(y) > fabsf(x)) angle = 0.25f * tau - angle;
  return copysignf(x < 0 ? 0.5f * tau - angle : angle, y);
}

struct alignas(16) point {
  float x, y, z, r;
  float var_u, var_r, var_z;  // Around the beam, away from it and along it.
  float density;              // Of the hits around it, per mm² of its layer.
  float scattering;           // That of its layer, where it lies.
  u32 layer, module;
  u32 hit;  // Its position among the event's hits, which settles every tie.

  GAINSMITH_FN float phi() const { return azimuth(x, y); }

  GAINSMITH_FN float along(const find::layer& own) const { return own.is_barrel ? z : r; }

  // The variance of its distance in z from a track of this cot θ.
  GAINSMITH_FN float var_w(float cot) const { return var_z + cot * cot * var_r; }

  // The variance of the angle by which its layer turns such a track in the bending plane.
  GAINSMITH_FN float deflection(const find::layer& own, float curvature_squared, float cot) const {
    return scattering * curvature_squared * sqrtf(1.0f + cot * cot) / own.incidence(cot);
  }
};

// Whether a hit lies on one of the automaton's layers, and measures both coordinates.
GAINSMITH_FN bool is_pixel(const tables& t, const hit& own) {
  return t.modules[own.module].layer != no_layer && fminf(own.variance[0], own.variance[1]) > 0.0f;
}

// The event's hit at this position. It is without its density, which the grid knows.
GAINSMITH_FN point locate(const tables& t, const find::hit& hit, u32 index) {
  const module& m = t.modules[hit.module];
  const bool is_plane = m.shape == module::plane, is_disc = m.shape == module::disc;
  const float angle = is_plane ? 0.0f : is_disc ? hit.local[1] : hit.local[0] / m.radius;
  const float sine = is_plane ? 0.0f : sinf(angle), cosine = is_plane ? 1.0f : cosf(angle);
  float at[3], first[3], second[3];
  for (int k = 0; k < 3; ++k) {
    const float radial = cosine * m.u[k] + sine * m.v[k], round = cosine * m.v[k] - sine * m.u[k];
    const float w = m.u[(k + 1) % 3] * m.v[(k + 2) % 3] - m.u[(k + 2) % 3] * m.v[(k + 1) % 3];
    first[k] = is_plane || is_disc ? radial : round;
    second[k] = is_plane ? round : is_disc ? round * hit.local[0] : w;
    const float across = is_plane || is_disc ? hit.local[0] : m.radius;
    at[k] = m.origin[k] + (radial * across + (is_disc ? 0.0f : second[k] * hit.local[1]));
  }
  const float r = fmaxf(sqrtf(at[0] * at[0] + at[1] * at[1]), 0.1f), c = at[0] / r, s = at[1] / r;
  const auto toward = [&](float x, float y, float z) {
    return square(first[0] * x + first[1] * y + first[2] * z) * hit.variance[0] +
           square(second[0] * x + second[1] * y + second[2] * z) * hit.variance[1];
  };
  const layer& own = t.layers[m.layer];
  const float scattering = own.scattering[own.part(own.is_barrel ? at[2] : r, profile_parts)];
  return {at[0], at[1],      at[2],   r,          toward(-s, c, 0), toward(c, s, 0), toward(0, 0, 1),
          0.0f,  scattering, m.layer, hit.module, index};
}

// For an arc whose half angle has this sine.
GAINSMITH_FN float arc_over_chord(float sine) {
  const float s = sine * sine;
  return 1.0f + s * (1.0f / 6.0f + s * (3.0f / 40.0f + s * (15.0f / 336.0f)));
}

GAINSMITH_FN float arcsine(float x) { return x * arc_over_chord(x); }

}  // namespace gainsmith::find
