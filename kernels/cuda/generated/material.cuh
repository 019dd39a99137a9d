// What a thin layer does to a particle: Highland's scattering, and Bethe's loss with straggling.
//
// The formulas are those of the Particle Data Group. They are written in q/p and in shares of the momentum, since a
// float cannot take 0.1 MeV from 1 TeV.
//
// Translated from tracking/formulas/src/material.rs. Edit that file, and run gainsmith-translate.
#pragma once

#include "../primitives.cuh"
#include "math.cuh"

namespace gainsmith::formulas {
GAINSMITH_FORMULAS_BEGIN

// In GeV, as all energies here.
constexpr float kElectronMass = 0.510999e-3f;
// The constant of Highland's formula.
constexpr float kHighland = 13.6e-3f;
// Silicon's mean excitation energy.
constexpr float kExcitation = 173e-9f;
// That energy over silicon's plasma energy.
constexpr float kExcitationOverPlasma = 173.0f / 31.05f;
// (K/2)(Z/A)ρX₀ of silicon.
constexpr float kXiPerX0 = 0.01783e-3f * 93.70f;
// The σ of a Gaussian that is as wide at half its height as the Landau peak, over ξ.
constexpr float kLandauSigma = 4.018f / 2.35482f;
// Below this |q/p|, material does nothing that could be measured.
constexpr float kStiff = 1e-7f;

// The effect of one crossing.
struct Interaction {
  // q/p after the mean energy loss.
  float qop;
  // Its derivative by q/p before.
  float qop_derivative;
  // The standard deviation of the scattering angle in one plane.
  float angle_sigma;
  // The standard deviation of the straggling, referred to q/p before the loss.
  float qop_sigma;
  // Whether the particle loses all its energy.
  bool stops;
};

GAINSMITH_INLINE Interaction interact(float x0, float qop, float mass, float energy_loss);
GAINSMITH_INLINE float stopping_number(float beta_gamma, float inverse_beta, float mass);

// The effect on a unit charge of `x0` radiation lengths that take `energy_loss` times the energy of silicon.
GAINSMITH_INLINE Interaction interact(float x0, float qop, float mass, float energy_loss) {
  const auto size = max(abs(qop), kStiff);
  const auto inverse_beta2 = 1.0f + square(size * mass);
  const auto inverse_beta = sqrt(inverse_beta2);
  const auto depth = ((x0 > 0.0f) & (size > kStiff)) ? x0 * inverse_beta2 : 0.0f;
  // Highland's logarithm would turn the angle negative in next to no material.
  const auto correction = max(1.0f + 0.038f * ln(max(depth, 1e-30f)), 0.0f);

  // In units of the momentum, the energy is 1/β.
  const auto xi = kXiPerX0 * depth * size;
  const auto loss = xi * energy_loss * stopping_number(recip(size * mass), inverse_beta, mass);
  const auto growth = rsqrt(1.0f - loss * (2.0f * inverse_beta - loss));
  return Interaction{qop * growth, growth * square(growth) * (1.0f - loss * recip(inverse_beta)),
      kHighland * size * sqrt(depth) * correction, kLandauSigma * xi * size * inverse_beta, inverse_beta -
      loss < size * mass};
}

// Bethe's mean energy loss over ξ, with the density effect in its high-energy form.
GAINSMITH_INLINE float stopping_number(float beta_gamma, float inverse_beta, float mass) {
  const auto squared = square(beta_gamma);
  const auto ratio = kElectronMass * recip(mass);
  const auto recoil = 1.0f + (2.0f * beta_gamma * inverse_beta + ratio) * ratio;
  const auto max_transfer = 2.0f * squared * kElectronMass * recip(recoil);
  const auto screened = min(squared, kE * square(kExcitationOverPlasma));
  const auto argument = screened * max_transfer * (2.0f * kElectronMass / square(kExcitation));
  return max(ln(argument) - 2.0f * recip(square(inverse_beta)), 0.0f);
}

GAINSMITH_FORMULAS_END
}  // namespace gainsmith::formulas
