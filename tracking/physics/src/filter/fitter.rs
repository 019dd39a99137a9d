//! Fits a track by propagating it from surface to surface.

use nalgebra::Matrix6;

use super::estimate::{Crossing, Estimate};
use super::products::transport;
use super::{ExactGain, Fit, Gain, Step};
use crate::material::cross_layer;
use crate::state::index::{QOP, THETA};
use crate::{Failure, Field, Propagator, State, Surface};

/// An extended Kalman filter and smoother.
#[derive(Clone, Copy, Debug)]
pub struct Fitter<'a> {
    propagator: Propagator<'a>,
    outlier_chi2: f64,
    energy_loss: f64,
}

impl<'a> Fitter<'a> {
    /// For a particle of unit charge and this mass in GeV. It keeps every measurement.
    pub fn new(field: &'a Field, mass: f64) -> Self {
        Self {
            propagator: Propagator::new(field, mass),
            outlier_chi2: f64::INFINITY,
            energy_loss: 1.0,
        }
    }

    /// Leaves out each measurement whose predicted residual has a χ² above this.
    pub fn with_outlier_chi2(self, outlier_chi2: f64) -> Self {
        Self { outlier_chi2, ..self }
    }

    /// For material in which a radiation length costs so many times as much energy as in silicon.
    pub fn with_energy_loss(self, energy_loss: f64) -> Self {
        Self { energy_loss, ..self }
    }

    /// Fits a track from `seed`, its predicted state on the first crossing.
    pub fn fit(
        &self,
        seed: &State,
        crossings: &[Crossing],
        gain: &impl Gain,
    ) -> Result<Fit, Failure> {
        let mut estimate = Estimate::new(sound(seed)?, self.outlier_chi2);
        for (index, crossing) in crossings.iter().enumerate() {
            if index > 0 {
                let from = &crossings[index - 1];
                estimate.predict(|state, jacobian| {
                    self.advance(state, from, &crossing.surface, jacobian)
                })?;
            }
            estimate.update(crossing, gain)?;
        }
        estimate.finish()
    }

    /// Filters with the exact gain, without smoothing, and returns a step for each crossing.
    pub fn trace(&self, seed: &State, crossings: &[Crossing]) -> Result<Vec<Step>, Failure> {
        let mut estimate = Estimate::new(sound(seed)?, self.outlier_chi2);
        let mut steps = Vec::with_capacity(crossings.len());
        for (index, crossing) in crossings.iter().enumerate() {
            let mut jacobian = Matrix6::identity();
            if index > 0 {
                self.advance(
                    &mut estimate.state,
                    &crossings[index - 1],
                    &crossing.surface,
                    &mut jacobian,
                )?;
            }
            let predicted = estimate.state;
            estimate.update(crossing, &ExactGain)?;
            steps.push(Step { jacobian, predicted, filtered: sound(&estimate.state)? });
        }
        Ok(steps)
    }

    /// Takes a state through the material of `from`, then through the field to `to`.
    fn advance(
        &self,
        state: &mut State,
        from: &Crossing,
        to: &Surface,
        jacobian: &mut Matrix6<f64>,
    ) -> Result<(), Failure> {
        let (mut particle, covariance) =
            (from.surface.to_global(&state.parameters), &mut state.covariance);
        let qop_derivative = cross_layer(
            &from.surface,
            from.x0,
            self.propagator.mass,
            self.energy_loss,
            &mut particle,
            covariance,
        )?;
        let theta = state.parameters[THETA];
        state.parameters =
            self.propagator.transport_from(particle, theta, &from.surface, to, jacobian)?;
        jacobian.column_mut(QOP).scale_mut(qop_derivative);
        transport(covariance, jacobian);
        Ok(())
    }
}

pub(crate) fn sound(state: &State) -> Result<State, Failure> {
    if state.is_sound() { Ok(*state) } else { Err(Failure::InvalidCovariance) }
}
