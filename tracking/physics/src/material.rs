//! What a thin layer does to a particle: multiple scattering, ionisation with straggling, and bremsstrahlung.
//!
//! A layer is given by its thickness in radiation lengths, and ionises like silicon of that
//! thickness. Formulas and constants are those of the Particle Data Group's "Passage of
//! Particles Through Matter".

use std::f64::consts::LN_2;

use nalgebra::Matrix6;
use rand::{Rng, RngExt};
use rand_distr::Gamma;

use crate::state::index::{PHI, QOP, THETA};
use crate::units::{ELECTRON_MASS, MEV};
use crate::{Failure, Particle, Surface};

/// The radiation length of silicon, mm.
pub(crate) const SILICON_X0: f64 = 93.70;
/// Silicon's mean excitation energy I.
const EXCITATION: f64 = 173e-6 * MEV;
/// Silicon's plasma energy ħω.
const PLASMA: f64 = 31.05e-6 * MEV;
/// (K/2)(Z/A)ρ of silicon, per mm.
const XI_PER_MM: f64 = 0.017_83 * MEV;
/// The σ of a Gaussian as wide at half its height as the Landau peak, over ξ.
const LANDAU_SIGMA: f64 = 4.018 / 2.354_820;
/// Past this momentum, in GeV, material does nothing that could be measured.
const STIFF: f64 = 1e7;

/// The effect of one crossing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interaction {
    /// The variance of the scattering angle in one plane.
    pub angle_variance: f64,
    /// q/p after the mean energy loss.
    pub qop: f64,
    /// The derivative of q/p after the crossing by q/p before it.
    pub qop_derivative: f64,
    /// The variance that straggling adds to q/p.
    pub qop_variance: f64,
}

impl Interaction {
    /// The effect on a unit charge of `x0` radiation lengths that take `energy_loss` times the energy of silicon.
    pub fn new(x0: f64, qop: f64, mass: f64, energy_loss: f64) -> Result<Self, Failure> {
        let momentum = qop.abs().recip();
        if x0 <= 0.0 || momentum > STIFF {
            return Ok(Self { angle_variance: 0.0, qop, qop_derivative: 1.0, qop_variance: 0.0 });
        }
        let energy = (momentum * momentum + mass * mass).sqrt();
        let inverse_beta2 = (energy * qop).powi(2);

        // Highland's formula. Its logarithm would turn the angle negative in next to no material.
        let correction = (1.0 + 0.038 * (x0 * inverse_beta2).ln()).max(0.0);
        let angle_variance = (13.6 * MEV * qop * correction).powi(2) * inverse_beta2 * x0;

        let xi = XI_PER_MM * SILICON_X0 * x0 * inverse_beta2;
        let remaining =
            energy - energy_loss * xi * stopping_number(momentum / mass, energy / mass, mass);
        if remaining <= mass {
            return Err(Failure::Stopped);
        }
        let qop_after = (remaining * remaining - mass * mass).sqrt().recip().copysign(qop);
        let qop_per_energy = qop_after.powi(3) * remaining;
        Ok(Self {
            angle_variance,
            qop: qop_after,
            qop_derivative: qop_per_energy / (qop.powi(3) * energy),
            qop_variance: (LANDAU_SIGMA * xi * qop_per_energy).powi(2),
        })
    }
}

/// Draws the share of its energy that an electron keeps in `x0` radiation lengths. By Bethe and Heitler, minus the
/// logarithm of that share follows a gamma distribution of shape `x0` / ln 2.
pub(crate) fn kept_after_bremsstrahlung(x0: f64, rng: &mut impl Rng) -> f64 {
    Gamma::new(x0 / LN_2, 1.0).map_or(1.0, |gamma| (-rng.sample(gamma)).exp())
}

/// The radiation lengths that scatter a particle by this variance in one plane. It inverts Highland's formula.
pub(crate) fn thickness(angle_variance: f64, qop: f64, mass: f64) -> f64 {
    let closer = |x0: f64, _| match Interaction::new(x0, qop, mass, 0.0) {
        Ok(effect) if effect.angle_variance > 0.0 => x0 * angle_variance / effect.angle_variance,
        _ => 0.0,
    };
    (0..4).fold(0.01, closer)
}

/// Slows a particle by the mean loss in a surface `x0` thick, and adds the noise to its covariance.
/// Returns the derivative of q/p after by q/p before, which the next Jacobian must include.
#[inline(always)]
pub(crate) fn cross_layer(
    surface: &Surface,
    x0: f64,
    mass: f64,
    energy_loss: f64,
    particle: &mut Particle,
    covariance: &mut Matrix6<f64>,
) -> Result<f64, Failure> {
    if x0 > 0.0 {
        let path = x0 * surface.obliquity(particle);
        let effect = Interaction::new(path, particle.qop, mass, energy_loss)?;
        particle.qop = effect.qop;
        covariance[(PHI, PHI)] += effect.angle_variance / particle.direction.xy().norm_squared();
        covariance[(THETA, THETA)] += effect.angle_variance;
        covariance[(QOP, QOP)] += effect.qop_variance / effect.qop_derivative.powi(2);
        return Ok(effect.qop_derivative);
    }
    Ok(1.0)
}

/// Bethe's mean energy loss over ξ, with the density effect in its high-energy form.
fn stopping_number(beta_gamma: f64, gamma: f64, mass: f64) -> f64 {
    let (squared, ratio) = (beta_gamma * beta_gamma, ELECTRON_MASS / mass);
    let max_transfer = 2.0 * ELECTRON_MASS * squared / (1.0 + 2.0 * gamma * ratio + ratio * ratio);
    // exp δ, where δ = 2 ln(βγ ħω/I) − 1 or 0, whichever is larger.
    let screening = (squared * (PLASMA / EXCITATION).powi(2) / std::f64::consts::E).max(1.0);
    let logarithm =
        (2.0 * ELECTRON_MASS * squared * max_transfer / (EXCITATION * EXCITATION * screening)).ln();
    (logarithm - 2.0 * squared / (gamma * gamma)).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::MUON_MASS;

    #[test]
    fn one_radiation_length_scatters_by_13_6_mev_over_p() {
        let angle = Interaction::new(1.0, -0.01, MUON_MASS, 1.0).unwrap().angle_variance.sqrt();
        assert!((angle / 13.6e-5 - 1.0).abs() < 1e-5);
    }

    #[test]
    fn a_minimum_ionising_muon_loses_0_39_mev_in_a_millimetre() {
        let energy = |p: f64| p.hypot(MUON_MASS);
        let momentum = 3.5 * MUON_MASS;
        let after = Interaction::new(1.0 / SILICON_X0, 1.0 / momentum, MUON_MASS, 1.0).unwrap();
        let loss = (energy(momentum) - energy(1.0 / after.qop)) / MEV;
        assert!((loss / 0.388 - 1.0).abs() < 0.03, "{loss}");
    }

    #[test]
    fn a_heavier_particle_scatters_more_and_a_slow_one_stops() {
        let variance = |mass| Interaction::new(0.01, 2.0, mass, 1.0).unwrap().angle_variance;
        assert!(variance(0.938) > 4.0 * variance(MUON_MASS));
        assert_eq!(Interaction::new(0.1, 20.0, 0.938, 1.0), Err(Failure::Stopped));
    }

    #[test]
    fn an_electron_keeps_1_over_e_in_a_radiation_length_and_loses_it_in_few_photons() {
        let rng = &mut <rand::rngs::SmallRng as rand::SeedableRng>::seed_from_u64(1);
        let mut mean = |x0, of: fn(f64) -> f64| {
            (0..100_000).map(|_| of(kept_after_bremsstrahlung(x0, rng))).sum::<f64>() / 1e5
        };
        assert!((mean(1.0, |kept| kept) - (-1_f64).exp()).abs() < 0.003);
        // A thin layer takes more than half with the chance x0 · E₁(ln 2) / ln 2.
        assert!((mean(0.02, |kept| f64::from(kept < 0.5)) / (0.02 * 0.5463) - 1.0).abs() < 0.1);
        assert_eq!(mean(0.0, |kept| kept), 1.0);
    }

    #[test]
    fn qop_passes_through_zero() {
        for qop in [-1e-6, -1e-300, 0.0, 1e-6] {
            let after = Interaction::new(0.02, qop, MUON_MASS, 1.0).unwrap();
            assert!((after.qop - qop).abs() < 1e-12 && after.qop_variance < 1e-20);
            assert!((after.qop_derivative - 1.0).abs() < 1e-6);
        }
    }
}
