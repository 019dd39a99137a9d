//! The filter's running estimate, and its two operations.

use nalgebra::{Matrix6, Vector2};

use super::products::{set_product, solve, subtract_product, symmetrise};
use super::{Fit, Gain};
use crate::{Failure, Measurement, State, Surface};

/// The current state, with a fixed-point smoother of the first one. The smoother needs no storage
/// for each hit and, with the exact gain, no 6×6 inversion.
pub(super) struct Estimate {
    pub state: State,
    smoother: Option<Smoother>,
    outlier_chi2: f64,
    chi2: f64,
    measured: usize,
    outliers: usize,
}

struct Smoother {
    first: State,
    /// The covariance of the first state's error with the current state's.
    cross: Matrix6<f64>,
}

impl Estimate {
    pub fn new(state: State, outlier_chi2: f64) -> Self {
        Self { state, smoother: None, outlier_chi2, chi2: 0.0, measured: 0, outliers: 0 }
    }

    /// Moves to the next surface. `advance` turns the filtered state into the predicted one, and
    /// writes the Jacobian.
    pub fn predict(
        &mut self,
        advance: impl FnOnce(&mut State, &mut Matrix6<f64>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let Self { state, smoother, .. } = self;
        let smoother =
            smoother.get_or_insert_with(|| Smoother { first: *state, cross: state.covariance });
        let (mut jacobian, cross) = (Matrix6::zeros(), smoother.cross);
        advance(state, &mut jacobian)?;
        set_product(&mut smoother.cross, &cross, &jacobian);
        Ok(())
    }

    /// Takes in the crossing's measurement, unless it has none or that is an outlier.
    pub fn update(&mut self, crossing: &Crossing, gain: &impl Gain) -> Result<(), Failure> {
        let Crossing { surface, measurement: Some(measurement), .. } = crossing else {
            return Ok(());
        };
        let (p, h) = (&self.state.covariance, measurement.projection());
        let weight =
            measurement.inverse_innovation_covariance(p).ok_or(Failure::InvalidCovariance)?;
        let mut residual: Vector2<f64> = measurement.value() - h.apply(&self.state.parameters);
        for (row, (index, _)) in h.rows().enumerate() {
            residual[row] = surface.wrap_difference(index, residual[row]);
        }
        // The χ² comes from the predicted residual, since the form with the filtered one assumes an exact gain.
        let chi2 = residual.dot(&(weight * residual));
        if chi2 > self.outlier_chi2 {
            self.outliers += 1;
            return Ok(());
        }
        let k = gain.gain(&self.state, measurement).ok_or(Failure::InvalidCovariance)?;
        let measured = h.columns_of(p);

        if let Some(Smoother { first, cross }) = &mut self.smoother {
            // The first state takes its share C P⁻¹ of the gain's error, as it does in an RTS
            // smoother. Later hits then take that error out of both states alike.
            let error = (!gain.is_exact()).then(|| k - measured * weight);
            let errors = error.map(|error| (error, *cross * solve(p, error)));

            let measured_cross = h.columns_of(cross);
            let first_gain = measured_cross * weight;
            first.parameters += first_gain * residual;
            subtract_product(&mut first.covariance, &first_gain, &measured_cross);
            subtract_product(cross, &first_gain, &measured);
            if let Some((error, share)) = errors {
                let spread = -share * measurement.innovation_covariance(p);
                first.parameters += share * residual;
                subtract_product(&mut first.covariance, &spread, &share);
                subtract_product(cross, &spread, &error);
            }
        }

        // Joseph's form, (I − KH) P (I − KH)ᵀ + K V Kᵀ, as two updates of rank two.
        let covariance = &mut self.state.covariance;
        subtract_product(covariance, &k, &measured);
        let remainder = h.columns_of(covariance) - k * measurement.covariance();
        subtract_product(covariance, &remainder, &k);
        symmetrise(covariance);
        self.state.parameters += k * residual;
        self.chi2 += chi2;
        self.measured += h.dim();
        Ok(())
    }

    pub fn finish(self) -> Result<Fit, Failure> {
        let mut first = self.smoother.map_or(self.state, |smoother| smoother.first);
        symmetrise(&mut first.covariance);
        if self.measured == 0 {
            return Err(Failure::NoMeasurements);
        }
        if !(first.is_sound() && self.state.is_sound() && self.chi2.is_finite()) {
            return Err(Failure::InvalidCovariance);
        }
        Ok(Fit {
            smoothed_first: first.normalised(),
            last: self.state.normalised(),
            chi2: self.chi2,
            ndf: self.measured.saturating_sub(5),
            outliers: self.outliers,
        })
    }
}

/// A surface on a track.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crossing {
    /// The surface that the track crosses.
    pub surface: Surface,
    /// The thickness in radiation lengths, which acts after the measurement.
    pub x0: f64,
    /// The hit on the surface, or `None` at a hole or in passive material.
    pub measurement: Option<Measurement>,
}

#[cfg(test)]
mod tests {
    use nalgebra::{Matrix2, Vector6};

    use super::*;
    use crate::{ExactGain, GainMatrix, Measurement, Projection, Surface};

    struct Fixed(GainMatrix);

    impl Gain for Fixed {
        fn gain(&self, _: &State, _: &Measurement) -> Option<GainMatrix> {
            Some(self.0)
        }
    }

    fn updated(covariance: Matrix6<f64>, measurement: &Measurement, gain: &impl Gain) -> Estimate {
        let mut estimate = Estimate::new(State { parameters: Vector6::zeros(), covariance }, 25.0);
        let (surface, measurement) = (Surface::perigee(), Some(*measurement));
        estimate.update(&Crossing { surface, x0: 0.0, measurement }, gain).unwrap();
        estimate
    }

    fn strip(value: f64) -> Measurement {
        let loc0 = Projection::new(&[(0, 1)]).unwrap();
        Measurement::new(loc0, Vector2::repeat(value), Matrix2::repeat(0.01))
    }

    #[test]
    fn an_inexact_gain_gives_its_true_variance_and_the_same_chi2() {
        let too_large = Fixed(GainMatrix::from_fn(|i, j| if i + j == 0 { 1.02 } else { 0.0 }));
        let estimate = updated(Matrix6::identity(), &strip(2.0), &too_large);
        assert!((estimate.state.covariance[(0, 0)] - 0.010804).abs() < 1e-12);
        assert!((estimate.chi2 - 4.0 / 1.01).abs() < 1e-12);
    }

    #[test]
    fn a_wide_and_almost_singular_prediction_leaves_the_hit_variance() {
        let mut p = Matrix6::identity() * 1e6;
        (p[(0, 1)], p[(1, 0)]) = (0.999_999e6, 0.999_999e6);
        let hit = Measurement::new(Projection::LOCAL, Vector2::zeros(), Matrix2::identity() * 1e-4);
        let filtered = updated(p, &hit, &ExactGain).state.covariance;
        // Along the eigenvectors (1, ±1) the variances combine as in one dimension.
        let combined = |variance: f64| 1.0 / (1.0 / variance + 1e4);
        let expected = 0.5 * (combined(1.999_999e6) + combined(1.0));
        assert!((filtered[(0, 0)] / expected - 1.0).abs() < 1e-6, "{filtered}");
        assert!(filtered.cholesky().is_some());
    }

    #[test]
    fn an_outlier_is_counted_and_changes_nothing() {
        let estimate = updated(Matrix6::identity(), &strip(6.0), &ExactGain);
        assert_eq!((estimate.outliers, estimate.chi2), (1, 0.0));
        assert_eq!(estimate.state.covariance, Matrix6::identity());
        assert_eq!(estimate.finish(), Err(Failure::NoMeasurements));
    }
}
