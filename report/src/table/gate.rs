//! The thresholds of a table's model.

use std::collections::BTreeMap;

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::metrics::{Metrics, Output};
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
const THE_MEAN: &str = "its target's mean";

/// The `[table_gate]` table of a config. Errors are shares of each target's range, unless they are `absolute`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The limit on the rms error of each output, and on that of a logarithmic output's logarithm.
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
        let by_output = metrics.outputs.iter().flat_map(|output| self.checks(output, unsound));
        let mut verdict = Verdict::new(by_output.chain(overall).collect());
        let limit = self.max_rms_growth;
        if let Some(baseline) = baseline {
            verdict.compare_with(&self.verdict(baseline, None, &[]));
            for (new, old) in metrics.outputs.iter().zip(&baseline.outputs) {
                let absurd = is_no_better(old).then_some(Reason::AbsurdBaseline(THE_MEAN));
                let (name, value) = (format!("rms_growth:{}", new.name), growth(new.rms, old.rms));
                verdict.push(Check::new(name, value, limit).unless(unsound.or(absurd)));
            }
        } else if stated.contains(&"rms_growth") || limit != Self::default().max_rms_growth {
            verdict.skip("rms_growth", NO_BASELINE);
        }
        verdict
    }

    fn checks(&self, output: &Output, unsound: Option<Reason>) -> Vec<Check> {
        let given = self.outputs.get(&output.name).copied().unwrap_or_default();
        let max_rms = given.max_rms.unwrap_or(self.max_rms);
        let max_absolute_rms = given.max_absolute_rms.or(self.max_absolute_rms);
        let max_absolute_error = given.max_absolute_error.or(self.max_absolute_error);
        let check = |kind, value, limit: Option<f64>, reason| {
            Some(Check::new(format!("{kind}:{}", output.name), value, limit?).unless(reason))
        };
        // The network works on the logarithm if there is one, so that error is the one to doubt.
        let doubted = unsound.or_else(|| doubt(output, max_rms));
        let of_rms = if output.log_rms.is_some() { unsound } else { doubted };
        let checks = [
            check("rms", output.rms, Some(max_rms), of_rms),
            output.log_rms.and_then(|value| check("log_rms", value, Some(max_rms), doubted)),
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
    let [low, high] = column.range.map(f64::from);
    if high - low < FEWEST_FLOATS * f64::from(f32::EPSILON) * low.abs().max(high.abs()) {
        return Some(Reason::Unresolved { span: spread.span });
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
        ])?;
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
