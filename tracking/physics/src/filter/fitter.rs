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
    /// A fitter for a particle of unit charge and this mass in GeV, which keeps every measurement.
    pub fn new(field: &'a Field, mass: f64) -> Self {
        let propagator = Propagator::new(field, mass);
        Self { propagator, outlier_chi2: f64::INFINITY, energy_loss: 1.0 }
    }

    /// Leaves out each measurement whose predicted residual has a χ² above this.
    pub fn with_outlier_chi2(self, outlier_chi2: f64) -> Self {
        Self { outlier_chi2, ..self }
    }

    /// Scales the energy loss in a radiation length by this factor, relative to silicon.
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
        let mut estimate = Estimate::new(seed.checked()?, self.outlier_chi2);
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
        let mut estimate = Estimate::new(seed.checked()?, self.outlier_chi2);
        let mut steps = Vec::with_capacity(crossings.len());
        for (index, crossing) in crossings.iter().enumerate() {
            let mut jacobian = Matrix6::identity();
            if index > 0 {
                let from = &crossings[index - 1];
                self.advance(&mut estimate.state, from, &crossing.surface, &mut jacobian)?;
            }
            let predicted = estimate.state;
            estimate.update(crossing, &ExactGain)?;
            steps.push(Step { jacobian, predicted, filtered: estimate.state.checked()? });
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
        let Self { propagator: propagator @ Propagator { mass, .. }, energy_loss, .. } = *self;
        let State { parameters, covariance } = state;
        let Crossing { surface, x0, .. } = from;
        let mut particle = surface.to_global(parameters);
        let qop_derivative =
            cross_layer(surface, *x0, mass, energy_loss, &mut particle, covariance)?;
        *parameters =
            propagator.transport_from(particle, parameters[THETA], surface, to, jacobian)?;
        jacobian.column_mut(QOP).scale_mut(qop_derivative);
        transport(covariance, jacobian);
        Ok(())
    }
}
