//! The thresholds of a classifier.

use gainsmith_files::{Invalid, Validate};
use serde::{Deserialize, Serialize};

use super::metrics::{Metrics, Rates};
use crate::verdict::{Check, NO_BASELINE, Reason, Verdict, check_limit, growth};

/// Fewer rows of a class have no share to speak of.
const FEWEST_ROWS: f64 = 10.0;

/// The `[classifier_gate]` table of a config. The fake rate is the share of the background that passes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Thresholds {
    /// The least efficiency, overall and in each bin. Left out, it is the model's working point, less `sigmas` errors.
    pub min_efficiency: Option<f64>,
    /// The limit on the fake rate of all rows. Left out, it is not checked.
    pub max_fake_rate: Option<f64>,
    /// The limit on the fake rate in each bin. Left out, it is not checked.
    pub(crate) max_bin_fake_rate: Option<f64>,
    /// The limit on the share of rows outside the trained range. Left out, every check fails if most rows are.
    pub max_outside: Option<f64>,
    /// The limit on a baseline's efficiency less the model's, overall and in each bin, with `sigmas` errors more.
    pub(crate) max_efficiency_loss: f64,
    /// The limit on the fake rate over a baseline's, overall and in each bin, with `sigmas` errors more.
    pub(crate) max_fake_rate_growth: f64,
    /// The limit on the rms error of an imported model's probabilities against those of its source.
    pub(crate) max_score_rms: f64,
    /// The number of statistical errors that a check allows.
    pub sigmas: f64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            min_efficiency: None,
            max_fake_rate: None,
            max_bin_fake_rate: None,
            max_outside: None,
            max_efficiency_loss: 0.002,
            max_fake_rate_growth: 1.1,
            max_score_rms: 0.01,
            sigmas: 3.0,
        }
    }
}

impl Thresholds {
    /// `stated` names the checks whose limits the user gave.
    pub(super) fn verdict(&self, metrics: &Metrics, stated: &[&str]) -> Verdict {
        let Metrics { overall, bins, wanted_efficiency, outside, .. } = metrics;
        let mut checks = vec![self.auc(metrics.auc, overall)];
        checks.extend(self.checks(metrics, overall, self.max_fake_rate));
        for bin in bins {
            checks.extend(self.checks(metrics, bin, self.max_bin_fake_rate));
        }
        checks.extend(self.max_outside.map(|limit| Check::new("outside", *outside, limit)));

        let has_no_target = *wanted_efficiency == 0.0 && self.min_efficiency.is_none();
        checks.retain(|check| !(has_no_target && check.name == "efficiency"));

        let mut verdict =
            Verdict::new(checks).unless(Reason::mostly_outside(*outside, self.max_outside));
        if has_no_target {
            verdict.skip("efficiency", "the model has no working point, and no limit is set on it");
        }
        if self.max_fake_rate.is_none() {
            verdict.skip("fake_rate", "no limit is set on it");
        }
        let usual = Self::default();
        for (name, differs) in [
            ("efficiency_loss", self.max_efficiency_loss != usual.max_efficiency_loss),
            ("fake_rate_growth", self.max_fake_rate_growth != usual.max_fake_rate_growth),
        ] {
            if overall.baseline.is_none() && (differs || stated.contains(&name)) {
                verdict.skip(name, NO_BASELINE);
            }
        }
        verdict
    }

    /// Checks that the area under the ROC curve is clear of what chance gives, with Mann and Whitney's error.
    fn auc(&self, auc: f64, Rates { signal, background, .. }: &Rates) -> Check {
        let error = ((signal.rows.recip() + background.rows.recip()) / 12.0).sqrt().min(0.5);
        let check = Check::at_least("auc", auc, 0.5 + self.sigmas * error);
        let few = few("rows of each class", signal.rows.min(background.rows), 1.0);
        let reason = few.or((!check.passed).then_some(Reason::NoBetterThan("chance")));
        check.unless(reason)
    }

    /// Why no comparison with the baseline means anything: its scores or its cut do not tell the classes apart.
    fn absurd_baseline(&self, Metrics { baseline_auc, overall, .. }: &Metrics) -> Option<Reason> {
        let [signal, background] = overall.baseline?;
        let separates =
            self.auc((*baseline_auc)?, overall).passed && signal.value > background.value;
        (!separates).then_some(Reason::AbsurdBaseline("chance"))
    }

    fn checks(&self, metrics: &Metrics, rates: &Rates, max_fake_rate: Option<f64>) -> Vec<Check> {
        let (wanted, absurd) = (metrics.wanted_efficiency, self.absurd_baseline(metrics));
        let &Rates { signal, background, cut_rows, baseline, .. } = rates;
        let name = |kind: &str| {
            if rates.name.is_empty() { kind.to_owned() } else { format!("{kind}:{}", rates.name) }
        };
        // The cut adds an error, from the rows that set it.
        let scatter =
            (wanted * (1.0 - wanted) * (signal.rows.recip() + cut_rows.max(1.0).recip())).sqrt();
        let least = self.min_efficiency.unwrap_or((wanted - self.sigmas * scatter).max(0.0));
        let few_signal = few("rows of signal", signal.rows, 1.0 - wanted);
        let mut checks = vec![Check {
            baseline: baseline.map(|old| old[0].value),
            ..Check::at_least(name("efficiency"), signal.value, least)
                .with_error(signal.error)
                .unless(few_signal)
        }];
        checks.extend(max_fake_rate.map(|limit| {
            let check =
                Check::new(name("fake_rate"), background.value, limit).with_error(background.error);
            let few = few("rows of background", background.rows, limit);
            Check { baseline: baseline.map(|old| old[1].value), ..check.unless(few) }
        }));
        if let Some([old_signal, old_background]) = baseline {
            let limit = self.max_efficiency_loss + self.sigmas * old_signal.error;
            let loss = Check::new(name("efficiency_loss"), old_signal.value - signal.value, limit);
            checks.push(loss.with_error(old_signal.error).unless(few_signal.or(absurd)));
            // Where the baseline passes no background, one row stands for its rate.
            let old = old_background.value.max(background.value.min(background.rows.recip()));
            let error = if old > 0.0 { old_background.error / old } else { 0.0 };
            let limit = self.max_fake_rate_growth + self.sigmas * error;
            let grown = Check::new(name("fake_rate_growth"), growth(background.value, old), limit);
            let few_background = few("rows of background", background.rows, 1.0);
            checks.push(grown.with_error(error).unless(few_background.or(absurd)));
        }
        checks
    }
}

/// A reason if the rows are too few to show a share, which takes one expected row of that share.
fn few(things: &'static str, rows: f64, share: f64) -> Option<Reason> {
    let needed = if share > 0.0 { share.recip().max(FEWEST_ROWS) } else { FEWEST_ROWS };
    Reason::too_few(things, rows.round() as usize, needed.round() as usize)
}

impl Validate for Thresholds {
    fn validate(&self) -> Result<(), Invalid> {
        for (key, share) in [
            ("min_efficiency", self.min_efficiency),
            ("max_fake_rate", self.max_fake_rate),
            ("max_bin_fake_rate", self.max_bin_fake_rate),
            ("max_outside", self.max_outside),
            ("max_score_rms", Some(self.max_score_rms)),
            ("max_efficiency_loss", Some(self.max_efficiency_loss)),
        ] {
            Invalid::unless_in(key, share.unwrap_or(0.0), 0.0..=1.0)?;
        }
        check_limit("fake_rate_growth", self.max_fake_rate_growth)?;
        Invalid::unless_in("sigmas", self.sigmas, 0.0..=10.0)
    }
}
