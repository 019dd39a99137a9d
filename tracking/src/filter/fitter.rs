//! Fits a track by propagating it from surface to surface.

use nalgebra::Matrix6;

use super::estimate::{Estimate, transported};
use super::{ExactGain, Fit, Gain, Step};
use crate::material::Interaction;
use crate::state::index::{PHI, QOP, THETA};
use crate::{Failure, Field, Measurement, Propagator, State, Surface};

/// A surface on a track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// Where.
    pub surface: Surface,
    /// The thickness in radiation lengths, which acts after the measurement.
    pub x0: f64,
    /// `None` at a hole or in passive material.
    pub measurement: Option<Measurement>,
}

/// An extended Kalman filter and smoother.
#[derive(Clone, Copy, Debug)]
pub struct Fitter<'a> {
    propagator: Propagator<'a>,
    outlier_chi2: f64,
}

impl<'a> Fitter<'a> {
    /// For a particle of unit charge and this mass in GeV. It keeps every measurement.
    pub fn new(field: &'a Field, mass: f64) -> Self {
        Self { propagator: Propagator::new(field, mass), outlier_chi2: f64::INFINITY }
    }

    /// Leaves out each measurement whose predicted residual has a χ² above this.
    pub fn with_outlier_chi2(self, outlier_chi2: f64) -> Self {
        Self { outlier_chi2, ..self }
    }

    /// Fits a track from `seed`, its predicted state on the first crossing.
    pub fn fit(
        &self,
        seed: &State,
        crossings: &[Crossing],
        gain: &impl Gain,
    ) -> Result<Fit, Failure> {
        self.run(seed, crossings, gain, |_, _, _| {})?.finish()
    }

    /// Filters with the exact gain, and returns a step for each crossing.
    pub fn trace(&self, seed: &State, crossings: &[Crossing]) -> Result<Vec<Step>, Failure> {
        let mut steps = Vec::with_capacity(crossings.len());
        let record = |jacobian: &_, predicted: &_, filtered: &_| {
            steps.push(Step { jacobian: *jacobian, predicted: *predicted, filtered: *filtered });
        };
        self.run(seed, crossings, &ExactGain, record)?;
        steps
            .iter()
            .all(|step| step.filtered.is_sound())
            .then_some(steps)
            .ok_or(Failure::InvalidCovariance)
    }

    fn run(
        &self,
        seed: &State,
        crossings: &[Crossing],
        gain: &impl Gain,
        mut record: impl FnMut(&Matrix6<f64>, &State, &State),
    ) -> Result<Estimate, Failure> {
        if !seed.is_sound() {
            return Err(Failure::InvalidCovariance);
        }
        let mut estimate = Estimate::new(*seed, self.outlier_chi2);
        let (mut predicted, mut jacobian) = (*seed, Matrix6::identity());
        for (index, crossing) in crossings.iter().enumerate() {
            if index > 0 {
                (predicted, jacobian) =
                    self.predict(&estimate.state, &crossings[index - 1], &crossing.surface)?;
                estimate.predict(predicted, &jacobian);
            }
            if let Some(measurement) = &crossing.measurement {
                estimate.update(&crossing.surface, measurement, gain)?;
            }
            record(&jacobian, &predicted, &estimate.state);
        }
        Ok(estimate)
    }

    /// Through the material of `from`, then through the field to `to`.
    fn predict(
        &self,
        filtered: &State,
        from: &Crossing,
        to: &Surface,
    ) -> Result<(State, Matrix6<f64>), Failure> {
        let State { mut parameters, mut covariance } = *filtered;
        let mut qop_derivative = 1.0;
        if from.x0 > 0.0 {
            let particle = from.surface.to_global(&parameters);
            let x0 = from.x0 * from.surface.obliquity(&particle);
            let effect = Interaction::new(x0, particle.qop, self.propagator.mass)?;
            (parameters[QOP], qop_derivative) = (effect.qop, effect.qop_derivative);
            covariance[(PHI, PHI)] +=
                effect.angle_variance / particle.direction.xy().norm_squared();
            covariance[(THETA, THETA)] += effect.angle_variance;
            // Referred to before the loss, since the Jacobian below includes it.
            covariance[(QOP, QOP)] += effect.qop_variance / (qop_derivative * qop_derivative);
        }
        let (parameters, mut jacobian) =
            self.propagator.transport(&parameters, &from.surface, to)?;
        jacobian.column_mut(QOP).scale_mut(qop_derivative);
        Ok((State { parameters, covariance: transported(&covariance, &jacobian) }, jacobian))
    }
}
