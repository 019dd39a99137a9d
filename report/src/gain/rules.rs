//! The checks of a gain: what each measures, and what it needs.

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::closure::{Closure, Compared};
use super::metrics::Metrics;
use crate::statistics::{Moments, largest};
use crate::verdict::{check_limit, growth};

/// A bin of fewer tracks tells of single tracks, which have another threshold.
const FULL_BIN: usize = 20;
pub(super) const RULES: [Rule; 11] = [
    Rule {
        name: "mse",
        meaning: "the mean squared error of the gain's 12 elements",
        needs: Holds::Updates,
        limit: |limits| limits.max_mse,
        value: Value::Direct(|metrics| Some(metrics.accuracy.mse)),
    },
    Rule {
        name: "fallback",
        meaning: "the share of updates that the network leaves to the closed form",
        needs: Holds::Updates,
        limit: |limits| limits.max_fallback,
        value: Value::Direct(|metrics| Some(metrics.accuracy.fallback)),
    },
    Rule {
        name: "sigma_ratio",
        meaning: "a track's errors over those with the exact gain, at the 99th percentile",
        needs: Holds::Tracks,
        limit: |limits| limits.max_sigma_ratio,
        value: Value::Direct(|metrics| Some(metrics.closure.as_ref()?.sigma_ratio.p99)),
    },
    Rule {
        name: "worst_sigma_ratio",
        meaning: "that ratio for the worst track",
        needs: Holds::Tracks,
        limit: |limits| limits.max_worst_sigma_ratio,
        value: Value::Direct(|metrics| Some(metrics.closure.as_ref()?.sigma_ratio.max)),
    },
    Rule {
        name: "resolution_ratio",
        meaning: "its mean in the worst bin of η or pT",
        needs: Holds::Tracks,
        limit: |limits| limits.max_resolution_ratio,
        value: Value::Direct(|metrics| resolution_ratio(metrics.closure.as_ref()?)),
    },
    Rule {
        name: "lost",
        meaning: "the share of tracks that only the exact gain can fit",
        needs: Holds::Tracks,
        limit: |limits| limits.max_lost,
        value: Value::Direct(|metrics| Some(metrics.closure.as_ref()?.lost)),
    },
    Rule {
        name: "chi2_change",
        meaning: "the relative change of χ²/ndf",
        needs: Holds::Tracks,
        limit: |limits| limits.max_chi2_change,
        value: Value::Direct(|metrics| {
            Some(relative_change(metrics.closure.as_ref()?.chi2_per_ndf))
        }),
    },
    Rule {
        name: "pull_change",
        meaning: "the largest change of a pull's mean or width",
        needs: Holds::Truth,
        limit: |limits| limits.max_pull_change,
        value: Value::Direct(|metrics| {
            Some(pull_change(metrics.closure.as_ref()?.pulls.as_ref()?))
        }),
    },
    Rule {
        name: "first_sigma_ratio",
        meaning: "the σ ratio of the smoothed first state, at the 99th percentile",
        needs: Holds::Tracks,
        limit: |limits| limits.max_first_sigma_ratio,
        value: Value::Direct(|metrics| Some(metrics.closure.as_ref()?.first_sigma_ratio.p99)),
    },
    Rule {
        name: "mse_growth",
        meaning: "the MSE over the baseline's",
        needs: Holds::Updates,
        limit: |limits| limits.max_mse_growth,
        value: Value::Growth(|metrics| Some(metrics.accuracy.mse)),
    },
    Rule {
        name: "sigma_ratio_growth",
        meaning: "the σ ratio over the baseline's",
        needs: Holds::Tracks,
        limit: |limits| limits.max_sigma_ratio_growth,
        value: Value::Growth(|metrics| Some(metrics.closure.as_ref()?.sigma_ratio.p99)),
    },
];

/// What data must hold for a check to be made.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Holds {
    /// Single updates, as a log has.
    Updates,
    /// Whole tracks, which can be filtered again.
    Tracks,
    /// Whole tracks with their true parameters, as generated ones have.
    Truth,
}

/// One check of a gain.
pub(super) struct Rule {
    pub name: &'static str,
    pub meaning: &'static str,
    pub needs: Holds,
    pub limit: fn(&Thresholds) -> f64,
    pub value: Value,
}

pub(super) enum Value {
    /// A figure of the model alone.
    Direct(fn(&Metrics) -> Option<f64>),
    /// The model's figure over the baseline's.
    Growth(fn(&Metrics) -> Option<f64>),
}

fn resolution_ratio(closure: &Closure) -> Option<f64> {
    let bins = closure.resolution_by_eta.iter().chain(&closure.resolution_by_pt);
    let ratios: Vec<f64> =
        bins.filter(|bin| bin.tracks >= FULL_BIN).map(|bin| bin.sigma_ratio).collect();
    (!ratios.is_empty()).then(|| largest(ratios))
}

fn relative_change(Compared { exact, surrogate }: Compared<f64>) -> f64 {
    (growth(surrogate, exact) - 1.0).abs()
}

/// The largest change of a pull's mean or width. Both filters see the same hits, so the sample's scatter cancels.
fn pull_change(pulls: &Compared<[Moments; 6]>) -> f64 {
    let pairs = pulls.exact.iter().zip(&pulls.surrogate);
    largest(pairs.flat_map(|(a, b)| [(a.mean - b.mean).abs(), (a.width - b.width).abs()]))
}

/// The `[gate]` table of a config. The thresholds on the fit apply where tracks can be fitted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The limit on the MSE of the gains.
    pub max_mse: f64,
    /// The limit on the share of 2D updates that the closed form takes.
    pub max_fallback: f64,
    /// The limit on the 99th percentile of the σ ratio.
    pub max_sigma_ratio: f64,
    /// The limit on the σ ratio of the worst track.
    pub(crate) max_worst_sigma_ratio: f64,
    /// The limit on the 99th percentile of the smoothed first state's σ ratio.
    pub max_first_sigma_ratio: f64,
    /// The limit on the mean σ ratio in the worst bin of η or pT that has 20 tracks or more.
    pub(crate) max_resolution_ratio: f64,
    /// The limit on the share of the exact filter's tracks that the surrogate loses.
    pub(crate) max_lost: f64,
    /// The limit on the relative change of χ²/ndf.
    pub(crate) max_chi2_change: f64,
    /// The limit on the change of any pull's mean or width.
    pub max_pull_change: f64,
    /// The limit on the MSE over that of a baseline model.
    pub(crate) max_mse_growth: f64,
    /// The limit on the 99th percentile of the σ ratio over that of a baseline model.
    pub(crate) max_sigma_ratio_growth: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            max_mse: 8e-5,
            max_fallback: 0.005,
            max_sigma_ratio: 1.1,
            max_worst_sigma_ratio: 3.0,
            max_first_sigma_ratio: 1.05,
            max_resolution_ratio: 1.05,
            max_lost: 0.001,
            max_chi2_change: 0.02,
            max_pull_change: 0.05,
            max_mse_growth: 1.1,
            max_sigma_ratio_growth: 1.01,
        }
    }
}

impl Validate for Thresholds {
    fn validate(&self) -> Result<(), Invalid> {
        RULES.iter().try_for_each(|rule| check_limit(rule.name, (rule.limit)(self)))
    }
}
