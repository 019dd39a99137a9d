//! The settings of a gain: its encoding and its loss.

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::limits::MAX_INPUTS;
use super::residual;

/// What the network reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EncodingKind {
    /// Scales are taken out first, and the network inverts the correlation that is left.
    Residual,
    /// The published encoding: x, P and V in, K out.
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
    /// The MSE of the network's outputs.
    Plain,
}

/// The `[surrogate]` table of a config. The raw encoding uses the first three keys only.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What the network reads and writes.
    pub encoding: EncodingKind,
    /// What training minimises. Left out, it is `gain` for the raw encoding and `filter` for the others.
    pub loss: Option<Loss>,
    /// The factor on the filter's part of the `filter` loss.
    pub(crate) filter_weight: f64,
    /// The 8-bit inputs over which the features are spread: five, or the one of the compact encoding.
    pub inputs: usize,
    /// The share of the loss that is spread over the whole domain, for tracks unlike the data.
    pub(crate) coverage: f64,
    /// Past this correlation of the innovation the closed form is used.
    pub max_rho: f64,
    /// The closed form is also used where a filtered variance would grow by more than this many times the network's
    /// squared error.
    pub(crate) max_magnification: f64,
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
