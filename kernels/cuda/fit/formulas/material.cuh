// What a thin layer does to a particle: Highland's scattering, and Bethe's loss with straggling.
//
// The formulas and constants are those of the f64 twin, `material.rs`. Here they are written in
// q/p and in shares of the momentum, since a float cannot take 0.1 MeV from 1 TeV.
#pragma once

#include "../data.cuh"

namespace gainsmith::fit::detail {

constexpr float mev = 1e-3f;
constexpr float electron_mass = 0.51099895f * mev;
// Of silicon: the mean excitation energy, the plasma energy, and (K/2)(Z/A) rho X0.
constexpr float excitation = 173e-6f * mev, plasma = 31.05e-6f * mev, xi_per_x0 = 0.01783f * mev * 93.70f;
// The sigma of a Gaussian as wide at half its height as the Landau peak, over xi.
constexpr float landau_sigma = 4.018f / 2.354820f;
// Below this |q/p|, material does nothing that could be measured.
constexpr float stiff = 1e-7f;

struct interaction {
  float qop;             // After the mean energy loss.
  float qop_derivative;  // Of that, by q/p before.
  float angle_sigma;     // Of the scattering angle in one plane.
  float qop_sigma;       // Of the straggling, referred to q/p before the loss.
};

// Bethe's mean energy loss over xi, with the density effect in its high-energy form.
GAINSMITH_FIT_INLINE float stopping_number(float beta_gamma, float slowness, float mass) {
  const float squared = square(beta_gamma), ratio = electron_mass * reciprocal(mass);
  const float max_transfer =
      2 * electron_mass * squared * reciprocal(1 + ratio * (2 * beta_gamma * slowness + ratio));
  const float screened = fminf(squared, 2.71828183f * square(excitation / plasma));
  const float argument = 2 * electron_mass / square(excitation) * screened * max_transfer;
  return fmaxf(logarithm(argument) - 2 * reciprocal(square(slowness)), 0);
}

// For a unit charge that goes through `x0` radiation lengths.
GAINSMITH_FIT_INLINE status interact(float x0, float q_over_p, float mass, float energy_loss, interaction& effect) {
  effect = {q_over_p, 1, 0, 0};
  const float size = fabsf(q_over_p);
  if (!(x0 > 0) || size < stiff) return status::ok;
  const float inverse_beta2 = 1 + square(mass * size), slowness = root(inverse_beta2), depth = x0 * inverse_beta2;
  // Highland's logarithm would turn the angle negative in next to no material.
  effect.angle_sigma = 13.6f * mev * size * root(depth) * fmaxf(1 + 0.038f * logarithm(depth), 0);

  // In units of the momentum the energy is `slowness`.
  const float xi = xi_per_x0 * depth * size;
  const float loss = energy_loss * xi * stopping_number(reciprocal(mass * size), slowness, mass);
  if (slowness - loss <= mass * size) return status::stopped;
  const float growth = inverse_root(1 - loss * (2 * slowness - loss));
  effect.qop *= growth;
  effect.qop_derivative = growth * square(growth) * (1 - loss * reciprocal(slowness));
  effect.qop_sigma = landau_sigma * xi * size * slowness;
  return status::ok;
}

}  // namespace gainsmith::fit::detail
