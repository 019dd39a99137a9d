//! A track at one place: bound to a surface, or free in space.

use std::f64::consts::{PI, TAU};

use nalgebra::{Matrix6, Vector3, Vector6};

use self::index::{PHI, THETA};
use crate::Failure;

/// Where each parameter stands in a vector of six.
pub mod index {
    /// The first local coordinate, mm.
    pub const LOC0: usize = 0;
    /// The second local coordinate, mm.
    pub const LOC1: usize = 1;
    /// The azimuth of the direction, in [−π, π).
    pub const PHI: usize = 2;
    /// The polar angle of the direction, in [0, π].
    pub const THETA: usize = 3;
    /// Charge over momentum, e/GeV.
    pub const QOP: usize = 4;
    /// Time as c·t, mm.
    pub const TIME: usize = 5;
    /// The short names of the six parameters.
    pub const NAMES: [&str; 6] = ["loc0", "loc1", "phi", "theta", "qop", "time"];
}

/// Six parameters on a surface, with their covariance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct State {
    /// The parameters (loc0, loc1, φ, θ, q/p, t).
    pub parameters: Vector6<f64>,
    /// The symmetric covariance of the parameters.
    pub covariance: Matrix6<f64>,
}

impl State {
    /// The pseudorapidity.
    pub fn eta(&self) -> f64 {
        -(self.parameters[THETA] / 2.0).tan().abs().ln()
    }

    /// The momentum of a unit charge, GeV. Infinite where q/p is zero.
    pub fn momentum(&self) -> f64 {
        self.parameters[index::QOP].abs().recip()
    }

    /// The momentum across the z axis, GeV.
    pub fn transverse_momentum(&self) -> f64 {
        self.momentum() * self.parameters[THETA].sin().abs()
    }

    /// The standard deviation of each parameter.
    pub fn sigmas(&self) -> Vector6<f64> {
        self.covariance.diagonal().map(f64::sqrt)
    }

    /// The state with its angles in range. An update can carry θ over a pole, which turns φ by π and reverses the sense
    /// of θ in the covariance.
    pub(crate) fn normalised(mut self) -> Self {
        let theta = wrap_angle(self.parameters[THETA]);
        if theta < 0.0 {
            self.parameters[PHI] += PI;
            self.covariance.row_mut(THETA).neg_mut();
            self.covariance.column_mut(THETA).neg_mut();
        }
        self.parameters[THETA] = theta.abs();
        self.parameters[PHI] = wrap_angle(self.parameters[PHI]);
        self
    }

    /// A copy of the state, unless a number is not finite or a variance is negative.
    pub(crate) fn checked(&self) -> Result<Self, Failure> {
        if self.is_sound() { Ok(*self) } else { Err(Failure::InvalidCovariance) }
    }

    pub(crate) fn is_sound(&self) -> bool {
        let columns = &self.covariance.data.0;
        let total =
            columns.iter().fold(self.parameters, |total, &column| total + Vector6::from(column));
        total.sum().is_finite() && (0..6).all(|i| columns[i][i] >= 0.0)
    }
}

/// Wraps an angle into [−π, π).
pub(crate) fn wrap_angle(angle: f64) -> f64 {
    if (-PI..PI).contains(&angle) { angle } else { (angle + PI).rem_euclid(TAU) - PI }
}

/// A particle of unit charge in global coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle {
    /// The position in mm.
    pub position: Vector3<f64>,
    /// The direction as a unit vector.
    pub direction: Vector3<f64>,
    /// Charge over momentum, e/GeV.
    pub qop: f64,
    /// The time as c·t in mm.
    pub time: f64,
}

/// The unit vector of the angles φ and θ.
pub(crate) fn direction_of(phi: f64, theta: f64) -> Vector3<f64> {
    let ((sin_phi, cos_phi), (sin_theta, cos_theta)) = (phi.sin_cos(), theta.sin_cos());
    Vector3::new(cos_phi * sin_theta, sin_phi * sin_theta, cos_theta)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phi_differences_cross_pi_the_short_way() {
        let at = |phi| Vector6::new(0.0, 0.0, phi, 1.0, 1.0, 0.0);
        let difference = crate::Surface::perigee().difference(&at(-PI + 0.01), &at(PI - 0.02));
        assert!((difference[PHI] - 0.03).abs() < 1e-12);
    }

    #[test]
    fn theta_past_a_pole_keeps_its_direction_and_flips_its_correlations() {
        for theta in [-0.1, PI + 0.1] {
            let parameters = Vector6::new(0.0, 0.0, 3.0, theta, 1.0, 0.0);
            let state = State { parameters, covariance: Matrix6::repeat(1.0) }.normalised();
            let (phi_after, theta_after) = (state.parameters[PHI], state.parameters[THETA]);
            assert!((0.0..=PI).contains(&theta_after) && (-PI..PI).contains(&phi_after));
            let moved = direction_of(phi_after, theta_after) - direction_of(3.0, theta);
            assert!(moved.norm() < 1e-12);
            assert_eq!(state.covariance[(THETA, 0)], -1.0);
            assert_eq!(state.covariance[(THETA, THETA)], 1.0);
        }
    }
}
