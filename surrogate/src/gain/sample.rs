//! An update on which a network for the gain is trained.

use gainsmith_physics::index::TIME;
use gainsmith_physics::{Measurement, State, Vector6};

use super::axes::Axes;

/// The most that one update may count for in the filter's part of the loss.
pub(super) const MAX_FILTER_WEIGHT: f64 = 1e4;

/// An update to learn from.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The predicted x and P.
    pub predicted: &'a State,
    /// The measurement, with its H and V.
    pub measurement: &'a Measurement,
    /// The [`sensitivity`](gainsmith_physics::sensitivity) of its fit, if the rest of its track is known.
    pub downstream: Option<Vector6<f64>>,
}

impl Sample<'_> {
    /// V on the axes loc0 and loc1, or `None` if the measurement is of other parameters.
    pub(super) fn local_covariance(&self) -> Option<[f32; 3]> {
        Some(Axes::of(self.measurement)?.local_covariance(self.measurement))
    }

    /// The cost of a unit of variance added to each parameter. An update without its track counts as the last.
    pub(crate) fn sensitivity(&self) -> Option<[f64; 6]> {
        if let Some(downstream) = self.downstream {
            return Some(downstream.into());
        }
        let (p, h) = (&self.predicted.covariance, self.measurement.projection().matrix());
        let filtered = (p - self.measurement.exact_gain(p)? * h * p).diagonal();
        // A log's six digits leave nothing of a variance that shrinks more than this.
        let variance = |i: usize| filtered[i].max(1e-6 * p[(i, i)]);
        Some(std::array::from_fn(|i| {
            if i != TIME && variance(i) > 0.0 { variance(i).recip() } else { 0.0 }
        }))
    }
}
