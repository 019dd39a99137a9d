//! The thresholds of a table's model.

use std::collections::BTreeMap;

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::metrics::{Metrics, Output};
use super::pulls::{Deviation, Shares};
use super::tally::{scaled_span, varies};
use crate::verdict::{Check, NO_BASELINE, Reason, Verdict, check_limit, growth};

/// The rms of fewer rows is uncertain by more than a fifth.
const FEWEST_ROWS: usize = 10;
/// A range must hold so many floats to be a measure.
const FEWEST_FLOATS: f64 = 16.0;
/// A range that is so many times the bulk of its values is the outliers' doing. That of a million
/// normal values is 2.1 times, and of as many exponential ones 3 times.
pub(crate) const STRETCHED: f64 = 4.0;
/// A model must leave less than this share of the error that its target's mean would.
const NO_BETTER: f64 = 0.99;
/// The coverage of fewer rows is uncertain by more than 5%.
const FEWEST_PULLS: usize = 100;
/// The checks that only a model with uncertainties has.
pub(super) const PULL_CHECKS: [&str; 3] = ["coverage_error", "bin_coverage_error", "bias"];
const THE_MEAN: &str = "its target's mean";

/// The `[table_gate]` table of a config. Errors are shares of each target's range, unless they are `absolute`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The limit on the rms error of each output, and on that of a logarithmic output's logarithm. An output
    /// with a σ is noisy, so it is held to this limit only if that is given.
    pub max_rms: f64,
    /// The limit on the largest error of each output.
    pub max_error: Option<f64>,
    /// The limit on the rms error of each output, in the target's units.
    pub max_absolute_rms: Option<f64>,
    /// The limit on the largest error of each output, in the target's units.
    pub(crate) max_absolute_error: Option<f64>,
    /// The limit on the mean squared error over all outputs, in the table's units.
    pub max_mse: Option<f64>,
    /// The limit on the share of rows outside the trained range. Left out, every check fails if most rows are.
    pub max_outside: Option<f64>,
    /// The limit on each output's rms error over that of a baseline model.
    pub(crate) max_rms_growth: f64,
    /// The limit on how far the share of targets within σ lies from 68.27%, with `sigmas` errors more.
    pub max_coverage_error: f64,
    /// That limit in each bin of σ and of each input.
    pub max_bin_coverage_error: f64,
    /// The limit on how far the share of targets above the value lies from 50%, overall and in each of those bins, with
    /// `sigmas` errors more.
    pub max_bias: f64,
    /// The number of statistical errors that those three checks allow.
    pub(crate) sigmas: f64,
    /// The thresholds of single outputs, by name.
    pub outputs: BTreeMap<String, OutputThresholds>,
}

/// The thresholds that one output has in place of the common ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputThresholds {
    /// The output's [`Thresholds::max_rms`].
    pub max_rms: Option<f64>,
    max_error: Option<f64>,
    /// The output's [`Thresholds::max_absolute_rms`].
    pub max_absolute_rms: Option<f64>,
    max_absolute_error: Option<f64>,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            max_rms: 0.005,
            max_error: None,
            max_absolute_rms: None,
            max_absolute_error: None,
            max_mse: None,
            max_outside: None,
            max_rms_growth: 1.1,
            max_coverage_error: 0.02,
            max_bin_coverage_error: 0.04,
            max_bias: 0.06,
            sigmas: 3.0,
            outputs: BTreeMap::new(),
        }
    }
}

impl Thresholds {
    /// Compares each figure with its threshold, and with a baseline's figures on the same rows. `stated` names the
    /// checks whose limits the user gave.
    pub(super) fn verdict(
        &self,
        metrics: &Metrics,
        baseline: Option<&Metrics>,
        stated: &[&str],
    ) -> Verdict {
        let unsound = Reason::too_few("rows", metrics.effective_rows, FEWEST_ROWS)
            .or(Reason::mostly_outside(metrics.outside, self.max_outside));
        let overall =
            [("mse", metrics.mse, self.max_mse), ("outside", metrics.outside, self.max_outside)];
        let overall = overall.into_iter().filter_map(|(name, value, limit)| {
            Some(Check::new(name, value, limit?).unless(unsound))
        });
        let by_output = metrics.outputs.iter().flat_map(|output| {
            let of_errors = self.checks(output, unsound, stated.contains(&"rms"));
            self.pull_checks(output, metrics, unsound).into_iter().chain(of_errors)
        });
        let mut verdict = Verdict::new(by_output.chain(overall).collect());
        if metrics.outputs.iter().all(|output| output.pulls.is_none()) {
            for name in PULL_CHECKS.into_iter().filter(|name| stated.contains(name)) {
                verdict.skip(name, "the model gives no σ");
            }
        }
        let limit = self.max_rms_growth;
        if let Some(baseline) = baseline {
            verdict.compare_with(&self.verdict(baseline, None, stated));
            for (new, old) in metrics.outputs.iter().zip(&baseline.outputs) {
                // The best value of a noisy target may well be its mean.
                let absurd = (new.pulls.is_none() && is_no_better(old))
                    .then_some(Reason::AbsurdBaseline(THE_MEAN));
                let (name, value) = (format!("rms_growth:{}", new.name), growth(new.rms, old.rms));
                verdict.push(Check::new(name, value, limit).unless(unsound.or(absurd)));
            }
        } else if stated.contains(&"rms_growth") || limit != Self::default().max_rms_growth {
            verdict.skip("rms_growth", NO_BASELINE);
        }
        verdict
    }

    /// Each check is that of its worst sample, whose limit grows with its statistical error.
    fn pull_checks(
        &self,
        output: &Output,
        metrics: &Metrics,
        unsound: Option<Reason>,
    ) -> Vec<Check> {
        let Some(pulls) = &output.pulls else { return Vec::new() };
        let reason = Reason::too_few("rows", metrics.effective_rows, FEWEST_PULLS)
            .or(unsound)
            .or(unresolved(output));
        let copies = (metrics.rows as f64 / metrics.effective_rows.max(1) as f64).sqrt();
        let all = pulls.samples().count();
        let check = |kind, limit: f64, samples: usize, deviation: fn(Shares) -> Deviation| {
            // The worst of many samples strays further by chance. This keeps a right model's odds of failing as for one.
            let sigmas = self.sigmas * (1.0 + 2.0 / 9.0 * (samples as f64).ln()).sqrt();
            let checks =
                pulls.samples().take(samples).map(deviation).map(|Deviation { size, error }| {
                    let name = format!("{kind}:{}", output.name);
                    Check::new(name, size, limit + sigmas * copies * error)
                        .with_error(copies * error)
                });
            let worst =
                checks.max_by(|a, b| growth(a.value, a.limit).total_cmp(&growth(b.value, b.limit)));
            worst.map(|check| check.unless(reason))
        };
        let [coverage, bin_coverage, bias] = PULL_CHECKS;
        let checks = [
            check(coverage, self.max_coverage_error, 1, Shares::coverage_error),
            check(bin_coverage, self.max_bin_coverage_error, all, Shares::coverage_error),
            check(bias, self.max_bias, all, Shares::bias),
        ];
        checks.into_iter().flatten().collect()
    }

    fn checks(&self, output: &Output, unsound: Option<Reason>, is_rms_stated: bool) -> Vec<Check> {
        let given = self.outputs.get(&output.name).copied().unwrap_or_default();
        let is_noisy = output.pulls.is_some();
        let applies = !is_noisy || is_rms_stated || self.max_rms != Self::default().max_rms;
        let max_rms = given.max_rms.or(applies.then_some(self.max_rms));
        let max_absolute_rms = given.max_absolute_rms.or(self.max_absolute_rms);
        let max_absolute_error = given.max_absolute_error.or(self.max_absolute_error);
        let check = |kind, value, limit: Option<f64>, reason| {
            Some(Check::new(format!("{kind}:{}", output.name), value, limit?).unless(reason))
        };
        // The network works on the logarithm if there is one, so that error is the one to doubt.
        let doubted = unsound.or_else(|| doubt(output, max_rms.filter(|_| !is_noisy)?));
        let of_rms = if output.log_rms.is_some() { unsound } else { doubted };
        let checks = [
            check("rms", output.rms, max_rms, of_rms),
            output.log_rms.and_then(|value| check("log_rms", value, max_rms, doubted)),
            check("error", output.error, given.max_error.or(self.max_error), unsound),
            check("absolute_rms", output.absolute_rms, max_absolute_rms, unsound),
            check("absolute_error", output.absolute_error, max_absolute_error, unsound),
        ];
        checks.into_iter().flatten().collect()
    }
}

/// Why an rms error within this share of the range would not mean a good model.
fn doubt(output @ Output { column, .. }: &Output, limit: f64) -> Option<Reason> {
    let spread = output.spread.filter(|spread| varies(spread, column))?;
    if let Some(reason) = unresolved(output) {
        return Some(reason);
    }
    if is_no_better(output) {
        return Some(Reason::NoBetterThan(THE_MEAN));
    }
    let stretch = scaled_span(column) / spread.bulk;
    let rms = output.log_rms.unwrap_or(output.rms) * stretch;
    // A target that is constant but for a few rows has no bulk to measure by.
    (stretch > STRETCHED && stretch.is_finite() && rms > limit)
        .then_some(Reason::Stretched { bulk: spread.bulk, rms })
}

/// A reason if a target varies by too little for a float of its size.
fn unresolved(Output { column, spread, .. }: &Output) -> Option<Reason> {
    let spread = spread.filter(|spread| varies(spread, column))?;
    let [low, high] = column.range.map(f64::from);
    let least = FEWEST_FLOATS * f64::from(f32::EPSILON) * low.abs().max(high.abs());
    (high - low < least).then_some(Reason::Unresolved { span: spread.span })
}

fn is_no_better(output: &Output) -> bool {
    output.over_mean.is_some_and(|share| share >= NO_BETTER)
}

impl Validate for Thresholds {
    fn validate(&self) -> Result<(), Invalid> {
        let check = |limits: &[(&str, Option<f64>)]| {
            limits.iter().try_for_each(|&(name, limit)| check_limit(name, limit.unwrap_or(0.0)))
        };
        check(&[
            ("rms", Some(self.max_rms)),
            ("error", self.max_error),
            ("absolute_rms", self.max_absolute_rms),
            ("absolute_error", self.max_absolute_error),
            ("mse", self.max_mse),
            ("outside", self.max_outside),
            ("rms_growth", Some(self.max_rms_growth)),
            ("coverage_error", Some(self.max_coverage_error)),
            ("bin_coverage_error", Some(self.max_bin_coverage_error)),
            ("bias", Some(self.max_bias)),
        ])?;
        Invalid::unless_in("sigmas", self.sigmas, 0.0..=10.0)?;
        self.outputs.iter().try_for_each(|(name, output)| {
            check(&[
                ("rms", output.max_rms),
                ("error", output.max_error),
                ("absolute_rms", output.max_absolute_rms),
                ("absolute_error", output.max_absolute_error),
            ])
            .map_err(|invalid| invalid.within(name).within("outputs"))
        })
    }
}
