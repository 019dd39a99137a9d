//! What another gain would have done to a recorded fit, from its Jacobians alone.

use nalgebra::{Matrix6, Vector6};

use super::estimate::Estimate;
use super::products::transport;
use super::{Crossing, Fit, Gain, Step};
use crate::Failure;
use crate::state::index::TIME;

/// Filters again along recorded `steps`, one for each crossing. No field or material is needed:
/// each prediction is the recorded one plus the transported difference between the two filters,
/// which keeps the recorded process noise.
pub fn replay(steps: &[Step], crossings: &[Crossing], gain: &impl Gain) -> Result<Fit, Failure> {
    let first = steps.first().ok_or(Failure::NoMeasurements)?;
    let mut estimate = Estimate::new(first.predicted, f64::INFINITY);
    for (index, (Step { jacobian, predicted, .. }, crossing)) in
        steps.iter().zip(crossings).enumerate()
    {
        if index > 0 {
            let (surface, recorded) = (&crossings[index - 1].surface, &steps[index - 1].filtered);
            estimate.predict(|state, used| {
                state.parameters = predicted.parameters
                    + jacobian * surface.difference(&state.parameters, &recorded.parameters);
                state.covariance -= recorded.covariance;
                transport(&mut state.covariance, jacobian);
                state.covariance += predicted.covariance;
                *used = *jacobian;
                Ok(())
            })?;
        }
        estimate.update(crossing, gain)?;
    }
    estimate.finish()
}

/// How much the end of the fit cares about each update. For each step and parameter: the relative
/// growth of the last filtered variances, time aside, for a unit of variance added to that
/// parameter after that step. Of the five, the one that grows most counts.
pub fn sensitivity(steps: &[Step], crossings: &[Crossing]) -> Vec<Vector6<f64>> {
    let Some(last) = steps.last() else { return Vec::new() };
    let mut weights =
        last.filtered.sigmas().map(|sigma| if sigma > 0.0 { sigma.recip() } else { 0.0 });
    weights[TIME] = 0.0;
    // The derivative of the last state, in units of its σ, by the filtered state of the current step.
    let mut onward = Matrix6::from_diagonal(&weights);
    let mut result = vec![Vector6::zeros(); steps.len()];
    for ((step, crossing), entry) in steps.iter().zip(crossings).zip(&mut result).rev() {
        *entry = Vector6::from_fn(|parameter, _| onward.column(parameter).amax().powi(2));
        if let Some(hit) = &crossing.measurement
            && let Some(gain) = hit.exact_gain(&step.predicted.covariance)
        {
            onward -= onward * gain * hit.projection().matrix();
        }
        onward *= step.jacobian;
    }
    result
}
