//! Thresholds, and the verdict of a model against them.

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use crate::statistics::largest;
use crate::{Closure, Compared, Metrics, Moments};

/// A bin of fewer tracks tells of single tracks, which have their own threshold.
const FULL_BIN: usize = 20;

/// The `[gate]` table of a config. Those on the fit apply where tracks can be fitted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Thresholds {
    /// On the MSE of the gains.
    pub max_mse: f64,
    /// On the share of 2D updates that the closed form takes.
    pub max_fallback: f64,
    /// On the 99th percentile of the σ ratio.
    pub max_sigma_ratio: f64,
    /// On the σ ratio of the worst track.
    pub max_worst_sigma_ratio: f64,
    /// On the 99th percentile of the smoothed first state's σ ratio. Left out, it is not checked.
    pub max_first_sigma_ratio: Option<f64>,
    /// On the mean σ ratio in the worst bin of η or pT that has 20 tracks or more.
    pub max_resolution_ratio: f64,
    /// On the share of the exact filter's tracks that the surrogate loses.
    pub max_lost: f64,
    /// On the relative change of χ²/ndf.
    pub max_chi2_change: f64,
    /// On the change of any pull's mean or width.
    pub max_pull_change: f64,
    /// On the MSE over that of a baseline model.
    pub max_mse_growth: f64,
    /// On the 99th percentile of the σ ratio over that of a baseline model.
    pub max_sigma_ratio_growth: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            max_mse: 8e-5,
            max_fallback: 0.005,
            max_sigma_ratio: 1.1,
            max_worst_sigma_ratio: 3.0,
            max_first_sigma_ratio: None,
            max_resolution_ratio: 1.05,
            max_lost: 0.001,
            max_chi2_change: 0.02,
            max_pull_change: 0.05,
            max_mse_growth: 1.1,
            max_sigma_ratio_growth: 1.01,
        }
    }
}

/// One figure against its threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check<N = &'static str> {
    /// The threshold's key without its `max_`, and for an output of a table `:` and its name.
    pub name: N,
    /// What was measured.
    pub value: f64,
    /// The most that passes.
    pub limit: f64,
    /// Never true for NaN, which is also the value of an empty sample.
    pub passed: bool,
    /// The value of the baseline model, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<f64>,
}

impl<N> Check<N> {
    pub(crate) fn new(name: N, value: f64, limit: f64) -> Self {
        Self { name, value, limit, passed: value <= limit, baseline: None }
    }
}

/// The outcome of the gate.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict<N = &'static str> {
    /// Whether every check passed.
    pub passed: bool,
    /// Each check that the data allow.
    pub checks: Vec<Check<N>>,
}

impl<N: PartialEq> Verdict<N> {
    pub(crate) fn new(checks: Vec<Check<N>>) -> Self {
        Self { passed: checks.iter().all(|check| check.passed), checks }
    }

    /// With the baseline's value in each check, and the checks that compare the two.
    pub(crate) fn beside(
        mut self,
        baseline: &Self,
        comparisons: impl IntoIterator<Item = Check<N>>,
    ) -> Self {
        for check in &mut self.checks {
            check.baseline =
                baseline.checks.iter().find(|old| old.name == check.name).map(|old| old.value);
        }
        Self::new(self.checks.into_iter().chain(comparisons).collect())
    }
}

impl Thresholds {
    /// Compares each figure with its threshold.
    pub fn judge(&self, metrics: &Metrics) -> Verdict {
        let closure = metrics.closure.as_ref();
        let values = [
            Some(metrics.accuracy.mse),
            Some(metrics.accuracy.fallback),
            closure.map(|closure| closure.sigma_ratio.p99),
            closure.map(|closure| closure.sigma_ratio.max),
            closure.and_then(resolution_ratio),
            closure.map(|closure| closure.lost),
            closure.map(|closure| relative_change(closure.chi2_per_ndf)),
            closure.and_then(|closure| closure.pulls.as_ref()).map(pull_change),
        ];
        let check =
            |((name, limit), value): (_, Option<f64>)| Some(Check::new(name, value?, limit));
        let first = self
            .first_limit()
            .map(|limit| (limit, closure.map(|closure| closure.first_sigma_ratio.p99)));
        Verdict::new(self.limits().into_iter().zip(values).chain(first).filter_map(check).collect())
    }

    /// The same, and with a baseline model's figures on the same tracks.
    pub fn compare(&self, metrics: &Metrics, baseline: &Metrics) -> Verdict {
        let closures = metrics.closure.as_ref().zip(baseline.closure.as_ref());
        let values = [
            Some(growth(metrics.accuracy.mse, baseline.accuracy.mse)),
            closures.map(|(new, old)| growth(new.sigma_ratio.p99, old.sigma_ratio.p99)),
        ];
        let check =
            |((name, limit), value): (_, Option<f64>)| Some(Check::new(name, value?, limit));
        let comparisons = self.growth_limits().into_iter().zip(values).filter_map(check);
        self.judge(metrics).beside(&self.judge(baseline), comparisons)
    }

    fn first_limit(&self) -> Option<(&'static str, f64)> {
        self.max_first_sigma_ratio.map(|limit| ("first_sigma_ratio", limit))
    }

    fn growth_limits(&self) -> [(&'static str, f64); 2] {
        [("mse_growth", self.max_mse_growth), ("sigma_ratio_growth", self.max_sigma_ratio_growth)]
    }

    fn limits(&self) -> [(&'static str, f64); 8] {
        [
            ("mse", self.max_mse),
            ("fallback", self.max_fallback),
            ("sigma_ratio", self.max_sigma_ratio),
            ("worst_sigma_ratio", self.max_worst_sigma_ratio),
            ("resolution_ratio", self.max_resolution_ratio),
            ("lost", self.max_lost),
            ("chi2_change", self.max_chi2_change),
            ("pull_change", self.max_pull_change),
        ]
    }
}

impl Validate for Thresholds {
    fn validate(&self) -> Result<(), Invalid> {
        let mut limits =
            self.limits().into_iter().chain(self.first_limit()).chain(self.growth_limits());
        limits.try_for_each(|(name, limit)| check_limit(name, limit))
    }
}

pub(crate) fn check_limit(name: &str, limit: f64) -> Result<(), Invalid> {
    if limit.is_finite() && limit >= 0.0 {
        return Ok(());
    }
    Err(Invalid::new(
        format!("max_{name}"),
        format!("must be finite and not negative, but is {limit}"),
    ))
}

/// An error that stays zero has not grown.
pub(crate) fn growth(new: f64, old: f64) -> f64 {
    if new == old { 1.0 } else { new / old }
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

/// Both filters see the same hits, so the sample's own scatter cancels in the change.
fn pull_change(pulls: &Compared<[Moments; 6]>) -> f64 {
    largest(
        pulls
            .exact
            .iter()
            .zip(&pulls.surrogate)
            .flat_map(|(a, b)| [(a.mean - b.mean).abs(), (a.width - b.width).abs()]),
    )
}
