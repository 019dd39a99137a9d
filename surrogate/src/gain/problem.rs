//! From updates and settings to an encoding and the regression that a network must solve.

use gainsmith_files::{Invalid, Validate};
use gainsmith_physics::index::TIME;
use gainsmith_physics::{Measurement, State, Vector6};
use gainsmith_quantize::Examples;
use serde::{Deserialize, Serialize};

use crate::Encoding;
use crate::gain::compact::CompactExamples;
use crate::gain::encoding::{MAX_INPUTS, Scheme};
use crate::gain::raw::RawExamples;
use crate::gain::residual::{self, ResidualExamples};

/// The most that one update may count for in the filter's part of the loss.
pub(super) const MAX_FILTER_WEIGHT: f64 = 1e4;

/// What the network reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EncodingKind {
    /// Scales are taken out first, and the network inverts the correlation that is left.
    Residual,
    /// As published: x, P and V in, K out.
    Raw,
    /// The network reads the correlation alone, and gives nothing but a reciprocal.
    Compact,
}

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loss {
    /// The MSE of K, plus the relative growth of the fit's variances that the error causes.
    Filter,
    /// The MSE of K in native units.
    Gain,
    /// The MSE of the network's own outputs.
    Plain,
}

/// The `[surrogate]` table of a config. The raw encoding uses the first three keys only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What the network reads and writes.
    pub encoding: EncodingKind,
    /// Left out, it is `gain` for the raw encoding and `filter` for the others.
    pub loss: Option<Loss>,
    /// The factor on the filter's part of the `filter` loss.
    pub filter_weight: f64,
    /// The 8-bit inputs over which the features are spread: five, or the one of the compact encoding.
    pub inputs: usize,
    /// The share of the loss that is spread over the whole domain, for tracks unlike the data.
    pub coverage: f64,
    /// Past this correlation of the innovation the closed form is used.
    pub max_rho: f64,
    /// So it is where a filtered variance would grow by more than this many times the network's
    /// squared error.
    pub max_magnification: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            encoding: EncodingKind::Residual,
            loss: None,
            filter_weight: 0.1,
            inputs: 16,
            coverage: 0.02,
            max_rho: 0.88,
            max_magnification: 500.0,
        }
    }
}

impl Validate for Settings {
    fn validate(&self) -> Result<(), Invalid> {
        Invalid::unless_in("filter_weight", self.filter_weight, 0.0..=1e3)?;
        let features = if self.encoding == EncodingKind::Compact { 1 } else { residual::FEATURES };
        Invalid::unless_in("inputs", self.inputs, features..=MAX_INPUTS)?;
        Invalid::unless_in("coverage", self.coverage, 1e-6..=1e3)?;
        Invalid::unless_in("max_rho", self.max_rho, 0.01..=0.999)?;
        Invalid::unless_in("max_magnification", self.max_magnification, 1.0..=1e12)
    }
}

/// An update to learn from.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// x and P.
    pub predicted: &'a State,
    /// H and V.
    pub measurement: &'a Measurement,
    /// The [`sensitivity`](gainsmith_physics::sensitivity) of its fit, if the rest of its track is known.
    pub downstream: Option<Vector6<f64>>,
}

impl Sample<'_> {
    /// Without the rest of the track, an update is judged as if it were the last.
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

/// An encoding fitted to some updates, and the rows that a network for it trains on.
pub struct Problem {
    /// With its trained domain.
    pub encoding: Encoding,
    /// For the trainer.
    pub examples: Box<dyn Examples>,
}

impl Problem {
    /// Fails if a setting is out of range, or either set has no update that a network could take.
    pub fn new(
        settings: &Settings,
        training: &[Sample],
        validation: &[Sample],
    ) -> Result<Self, Invalid> {
        settings.validate()?;
        let problem = |scheme, examples| Self { encoding: Encoding(scheme), examples };
        let problem = match settings.encoding {
            EncodingKind::Residual => {
                ResidualExamples::new(settings, training, validation).map(|examples| {
                    problem(Scheme::Residual(examples.encoding.clone()), Box::new(examples) as _)
                })
            }
            EncodingKind::Compact => {
                CompactExamples::new(settings, training, validation).map(|examples| {
                    problem(Scheme::Compact(examples.encoding.clone()), Box::new(examples) as _)
                })
            }
            EncodingKind::Raw => RawExamples::new(settings, training, validation).map(|examples| {
                problem(Scheme::Raw(Box::new(examples.encoding.clone())), Box::new(examples) as _)
            }),
        };
        problem.ok_or_else(|| Invalid::new("data", "must have updates of loc0 and loc1 inside the domain, both to train and to validate on"))
    }
}
