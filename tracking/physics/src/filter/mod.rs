//! The Kalman filter and smoother. Covariances and χ² stay true whatever gain it is given.

mod estimate;
mod fitter;
mod products;
mod replay;

use nalgebra::Matrix6;

pub use self::estimate::Crossing;
pub use self::fitter::Fitter;
pub(crate) use self::products::transport;
pub use self::replay::{replay, sensitivity};
use crate::index::{QOP, THETA};
use crate::material::thickness;
use crate::{GainMatrix, Measurement, State, Surface};

/// A source of Kalman gains: the closed form, or a surrogate of it.
pub trait Gain {
    /// The gain of this update, or `None` if its covariances are not valid.
    fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix>;

    /// Whether the gain is always the closed form, which spares the smoother some work.
    fn is_exact(&self) -> bool {
        false
    }
}

/// K = P Hᵀ S⁻¹ in f64.
#[derive(Clone, Copy, Debug)]
pub struct ExactGain;

impl Gain for ExactGain {
    fn gain(&self, predicted: &State, measurement: &Measurement) -> Option<GainMatrix> {
        measurement.exact_gain(&predicted.covariance)
    }

    fn is_exact(&self) -> bool {
        true
    }
}

/// The relative error of a variance that was written with six digits.
const ROUNDING: f64 = 1e-5;

/// What a filter did on one surface.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The derivative of `predicted` by the previous step's `filtered`; the identity at the first.
    pub jacobian: Matrix6<f64>,
    /// The state before the update.
    pub predicted: State,
    /// The state after the update. It equals `predicted` at a hole or an outlier.
    pub filtered: State,
}

impl Step {
    /// The variance that the filter added to θ on its way to the `next` step.
    pub fn scattering_variance(&self, next: &Self) -> f64 {
        let row = next.jacobian.row(THETA).transpose();
        next.predicted.covariance[(THETA, THETA)] - row.dot(&(self.filtered.covariance * row))
    }

    /// The radiation lengths of this step's surface that would scatter a particle as much as the filter allowed for
    /// on its way to the `next`.
    pub fn material_before(&self, next: &Self, surface: &Surface, mass: f64) -> f64 {
        let (noise, parameters) = (self.scattering_variance(next), &self.filtered.parameters);
        let predicted = next.predicted.covariance[(THETA, THETA)];
        // A file without Jacobians shows no noise, and neither does the rounding of its numbers.
        if next.jacobian == Matrix6::identity() || noise <= ROUNDING * predicted {
            return 0.0;
        }
        thickness(noise, parameters[QOP], mass) / surface.obliquity(&surface.to_global(parameters))
    }
}

/// A fitted track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fit {
    /// The state on the first surface, given every measurement.
    pub smoothed_first: State,
    /// The filtered state on the last surface.
    pub last: State,
    /// The sum of rᵀ S⁻¹ r over the predicted residuals r.
    pub chi2: f64,
    /// The measured coordinates less the five parameters that they fix, and at least 0.
    pub ndf: usize,
    /// The number of measurements that were left out for their χ².
    pub outliers: usize,
}

impl Fit {
    /// Wraps the result of another fitter.
    pub fn new(smoothed_first: State, last: State, chi2: f64, ndf: usize, outliers: usize) -> Self {
        Self { smoothed_first, last, chi2, ndf, outliers }
    }
}
