//! What a thin layer does to a particle: Highland's scattering, and Bethe's loss with straggling.
//!
//! The formulas are those of the Particle Data Group. They are written in q/p and in shares of the momentum, since a
//! float cannot take 0.1 MeV from 1 TeV.

use std::f32::consts::E;

use crate::lanes::{Real, select};
use crate::math::square;

/// In GeV, as all energies here.
const ELECTRON_MASS: f32 = 0.510_999e-3;
/// The constant of Highland's formula.
const HIGHLAND: f32 = 13.6e-3;
/// Silicon's mean excitation energy.
const EXCITATION: f32 = 173e-9;
/// That energy over silicon's plasma energy.
const EXCITATION_OVER_PLASMA: f32 = 173.0 / 31.05;
/// (K/2)(Z/A)ρX₀ of silicon.
const XI_PER_X0: f32 = 0.017_83e-3 * 93.70;
/// The σ of a Gaussian that is as wide at half its height as the Landau peak, over ξ.
const LANDAU_SIGMA: f32 = 4.018 / 2.354_82;
/// Below this |q/p|, material does nothing that could be measured.
const STIFF: f32 = 1e-7;

/// The effect of one crossing.
pub struct Interaction<S: Real> {
    /// q/p after the mean energy loss.
    pub qop: S,
    /// Its derivative by q/p before.
    pub qop_derivative: S,
    /// The standard deviation of the scattering angle in one plane.
    pub angle_sigma: S,
    /// The standard deviation of the straggling, referred to q/p before the loss.
    pub qop_sigma: S,
    /// Whether the particle loses all its energy.
    pub stops: S::Mask,
}

/// The effect on a unit charge of `x0` radiation lengths that take `energy_loss` times the energy of silicon.
#[inline(always)]
pub fn interact<S: Real>(x0: S, qop: S, mass: f32, energy_loss: f32) -> Interaction<S> {
    let size = qop.abs().max(STIFF);
    let inverse_beta2 = 1.0 + square(size * mass);
    let inverse_beta = inverse_beta2.sqrt();
    let depth = select(x0.above(0.0) & size.above(STIFF), x0 * inverse_beta2, S::of(0.0));
    // Highland's logarithm would turn the angle negative in next to no material.
    let correction = (1.0 + 0.038 * depth.max(1e-30).ln()).max(0.0);

    // In units of the momentum, the energy is 1/β.
    let xi = XI_PER_X0 * depth * size;
    let loss = xi * energy_loss * stopping_number((size * mass).recip(), inverse_beta, mass);
    let growth = (1.0 - loss * (2.0 * inverse_beta - loss)).rsqrt();
    Interaction {
        qop: qop * growth,
        qop_derivative: growth * square(growth) * (1.0 - loss * inverse_beta.recip()),
        angle_sigma: HIGHLAND * size * depth.sqrt() * correction,
        qop_sigma: LANDAU_SIGMA * xi * size * inverse_beta,
        stops: (inverse_beta - loss).below(size * mass),
    }
}

/// Bethe's mean energy loss over ξ, with the density effect in its high-energy form.
#[inline(always)]
fn stopping_number<S: Real>(beta_gamma: S, inverse_beta: S, mass: f32) -> S {
    let (squared, ratio) = (square(beta_gamma), ELECTRON_MASS * mass.recip());
    let recoil = 1.0 + (2.0 * beta_gamma * inverse_beta + ratio) * ratio;
    let max_transfer = 2.0 * squared * ELECTRON_MASS * recoil.recip();
    let screened = squared.min(E * square(EXCITATION_OVER_PLASMA));
    let argument = screened * max_transfer * (2.0 * ELECTRON_MASS / square(EXCITATION));
    (argument.ln() - 2.0 * square(inverse_beta).recip()).max(0.0)
}
