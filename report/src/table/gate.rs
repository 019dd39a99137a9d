//! The thresholds of a table's model.

use std::collections::BTreeMap;

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::tally::{scaled_span, varies};
use super::{Metrics, Output};
use crate::verdict::{check_limit, growth};
use crate::{Check, Reason, Verdict};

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
    /// On the rms error of each output, and on that of a logarithmic one's logarithm.
    pub max_rms: f64,
    /// On the largest error of each output.
    pub max_error: Option<f64>,
    /// On the rms error of each output, in its own units.
    pub max_absolute_rms: Option<f64>,
    /// On its largest error in them.
    pub(crate) max_absolute_error: Option<f64>,
    /// On the mean squared error over all outputs, in the table's own units.
    pub max_mse: Option<f64>,
    /// On the share of rows outside the trained range. Left out, every check fails if most rows are.
    pub max_outside: Option<f64>,
    /// On each output's rms error over that of a baseline model.
    pub(crate) max_rms_growth: f64,
    /// Thresholds of single outputs, by name.
    pub outputs: BTreeMap<String, OutputThresholds>,
}

/// What one output has in place of the common thresholds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputThresholds {
    /// In place of [`Thresholds::max_rms`].
    pub max_rms: Option<f64>,
    /// In place of [`Thresholds::max_error`].
    pub max_error: Option<f64>,
    /// In place of [`Thresholds::max_absolute_rms`].
    pub max_absolute_rms: Option<f64>,
    /// In place of [`Thresholds::max_absolute_error`].
    pub(crate) max_absolute_error: Option<f64>,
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
    /// Fails if a threshold is set for an output that is not among these.
    pub(crate) fn check_names<'a>(
        &self,
        outputs: impl Iterator<Item = &'a str>,
    ) -> Result<(), Invalid> {
        let outputs: Vec<&str> = outputs.collect();
        match self.outputs.keys().find(|name| !outputs.contains(&name.as_str())) {
            Some(name) => Err(Invalid::new(name, format!("is not among the targets {outputs:?}"))
                .within("outputs")),
            None => Ok(()),
        }
    }

    /// Compares each figure with its threshold, and with a baseline's figures on the same rows.
    pub fn judge(&self, metrics: &Metrics, baseline: Option<&Metrics>) -> Verdict<String> {
        let unsound = Reason::too_few("rows", metrics.effective_rows, FEWEST_ROWS)
            .or(Reason::mostly_outside(metrics.outside, self.max_outside));
        let overall =
            [("mse", metrics.mse, self.max_mse), ("outside", metrics.outside, self.max_outside)];
        let overall = overall.into_iter().filter_map(|(name, value, limit)| {
            Some(Check::new(name.into(), value, limit?).unless(unsound))
        });
        let verdict = Verdict::new(
            metrics
                .outputs
                .iter()
                .flat_map(|output| self.checks(output, unsound))
                .chain(overall)
                .collect(),
        );
        let Some(baseline) = baseline else { return verdict };
        let growths = metrics.outputs.iter().zip(&baseline.outputs).map(|(new, old)| {
            Check::new(
                format!("rms_growth:{}", new.name),
                growth(new.rms, old.rms),
                self.max_rms_growth,
            )
            .unless(unsound)
            .unless(is_no_better(old).then_some(Reason::AbsurdBaseline(THE_MEAN)))
        });
        verdict.beside(&self.judge(baseline, None)).and(growths)
    }

    fn checks(
        &self,
        output: &Output,
        unsound: Option<Reason>,
    ) -> impl Iterator<Item = Check<String>> {
        let own = self.outputs.get(&output.name).copied().unwrap_or_default();
        let max_rms = own.max_rms.unwrap_or(self.max_rms);
        let check = |kind, value, limit, reason| {
            Check::new(format!("{kind}:{}", output.name), value, limit).unless(reason)
        };
        // The network works on the logarithm if there is one, so that error is the one to doubt.
        let doubted = unsound.or_else(|| doubt(output, max_rms));
        [
            Some(check(
                "rms",
                output.rms,
                max_rms,
                if output.log_rms.is_some() { unsound } else { doubted },
            )),
            output.log_rms.map(|value| check("log_rms", value, max_rms, doubted)),
            own.max_error
                .or(self.max_error)
                .map(|limit| check("error", output.error, limit, unsound)),
            (own.max_absolute_rms.or(self.max_absolute_rms))
                .map(|limit| check("absolute_rms", output.absolute_rms, limit, unsound)),
            (own.max_absolute_error.or(self.max_absolute_error))
                .map(|limit| check("absolute_error", output.absolute_error, limit, unsound)),
        ]
        .into_iter()
        .flatten()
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
        self.outputs.iter().try_for_each(|(name, own)| {
            check(&[
                ("rms", own.max_rms),
                ("error", own.max_error),
                ("absolute_rms", own.max_absolute_rms),
                ("absolute_error", own.max_absolute_error),
            ])
            .map_err(|invalid| invalid.within(name).within("outputs"))
        })
    }
}
