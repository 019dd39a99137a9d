//! Evaluates the model of a table: each output's error as a share of its range, with no row trimmed.

mod budget;
mod evaluator;
mod figures;
mod gate;
mod metrics;
mod pulls;
mod tally;

use gainsmith_files::Invalid;
use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::Kind;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde_json::json;

pub use self::budget::Budget;
pub(crate) use self::evaluator::{TableEvaluator, position};
pub(crate) use self::gate::STRETCHED;
pub use self::gate::{OutputThresholds, Thresholds};
use self::metrics::{Metrics, Output};
use crate::chart::Axis;
use crate::figures::loss_curves_on;
use crate::reported::{Reported, StageNames, Summary};
use crate::verdict::Verdict;
use crate::{Evaluation, Limits, TABLE_GATE, figure, percent};

/// From so many rows on, an rms is good to 7%.
const STEADY_ROWS: usize = 100;

impl TableEvaluator<'_> {
    pub fn finish(self, model: &dyn Kind, limits: &Limits, data: Vec<String>) -> Evaluation {
        let (caveat, stated) = (self.caveat(), limits.stated_in(TABLE_GATE));
        let (metrics, baseline) = self.metrics();
        let verdict = limits.table_gate.verdict(&metrics, baseline.as_ref(), &stated);
        let mut evaluation = Evaluation::new(model, data, verdict, metrics);
        evaluation.warnings.extend(caveat);
        evaluation
    }
}

impl Limits {
    /// Fails if a threshold is set for a target that is not among these.
    pub fn check_targets<'a>(&self, targets: impl Iterator<Item = &'a str>) -> Result<(), Invalid> {
        let targets = Vec::from_iter(targets);
        let unknown = self.table_gate.outputs.keys().find(|name| !targets.contains(&name.as_str()));
        let Some(name) = unknown else { return Ok(()) };
        let invalid = Invalid::new(name, format!("is not among the targets {targets:?}"));
        Err(invalid.within("outputs").within(TABLE_GATE))
    }

    /// Fails if a threshold on the pulls was demanded of a model without uncertainties.
    pub fn check_uncertainty(&self, has_uncertainty: bool) -> Result<(), Invalid> {
        let mut keys = gate::PULL_CHECKS.iter().map(|name| format!("{TABLE_GATE}.max_{name}"));
        match keys.find(|key| !has_uncertainty && self.demanded.contains(key)) {
            Some(key) => Err(Invalid::new(key, "is only for a model with `uncertainty`")),
            None => Ok(()),
        }
    }
}

impl Reported for Metrics {
    const PAGE: &str = include_str!("report.html");

    fn meaning(check: &str) -> &'static str {
        match check {
            "rms" => "the rms error, as a share of the target's range",
            "log_rms" => "the same for the target's logarithm",
            "error" => "the largest error, as a share of the target's range",
            "absolute_rms" => "the rms error, in the target's own units",
            "absolute_error" => "the largest error, in the target's own units",
            "mse" => "the mean squared error of all outputs, in the table's units",
            "outside" => "the share of rows outside the trained range",
            "rms_growth" => "the rms error over the baseline's",
            "coverage_error" => "how far the share of targets within σ lies from 68.27%",
            "bin_coverage_error" => "the same in the worst bin of σ or of an input",
            "bias" => {
                "how far the share of targets above the value lies from 50%, in the worst bin"
            }
            _ => "",
        }
    }

    fn summary(&self) -> Summary {
        let rms = Vec::from_iter(self.outputs.iter().map(|output| output.rms));
        let budget = Vec::from_iter(self.outputs.iter().flat_map(|output| &output.budget));
        let mut card = json!({ "rows": self.rows, "rms": rms, "budget": budget });
        if self.has_pulls() {
            let coverage = |output: &Output| Some(output.pulls.as_ref()?.overall.coverage);
            card["coverage"] = json!(Vec::from_iter(self.outputs.iter().map(coverage)));
        }
        Summary {
            error: self.rms,
            card,
            headline: self.headline(),
            footnote: None,
            warnings: self.warnings(),
            skipped_rows: self.skipped_rows,
            left_out: (self.seen_rows, "rows"),
            repeats: (self.repeated_rows, "rows"),
        }
    }

    fn figures(&self, history: &[LossPoint], _: &Verdict, stages: StageNames) -> Value {
        let (caption, axis) = if self.has_pulls() {
            (
                "The negative log-likelihood of a row. The first third of the float steps trains a smooth network, which then teaches the model.",
                Axis::Linear("loss"),
            )
        } else {
            (
                "The mean squared error as a share of the range. Validation far above training calls for more rows.",
                Axis::Logarithmic("loss"),
            )
        };
        let training = [loss_curves_on(axis, caption, history)];
        context! { pulls => Serde(figures::pulls(self)), errors => Serde(figures::errors(self, stages)), training => Serde(training) }
    }
}

impl Metrics {
    fn has_pulls(&self) -> bool {
        self.outputs.iter().any(|output| output.pulls.is_some())
    }

    fn headline(&self) -> Vec<String> {
        let unseen = if self.unseen { " unseen" } else { "" };
        let outside = percent(self.outside);
        let rows =
            format!("{}{unseen} rows, {outside} of them outside the trained range", self.rows);
        let outputs = self.outputs.iter().map(|output @ Output { name, rms, rms_by_stage, error, .. }| {
            let [absolute_rms, absolute_error] = [output.absolute_rms, output.absolute_error].map(figure);
            if let Some(pulls) = &output.pulls {
                let [one, two, above] = [pulls.overall.coverage, pulls.within_two_sigma, pulls.overall.above].map(|share| format!("{:.1}%", 100.0 * share));
                return format!("{name}: {one} of the targets lie within σ of the value, {two} within 2σ and {above} above it; rms error {absolute_rms}");
            }
            let [rms, float, error] = [*rms, rms_by_stage.float, *error].map(percent);
            format!("{name}: rms error {rms} of its range ({float} before quantisation), at worst {error}; in its own units {absolute_rms} and {absolute_error}")
        });
        [rows].into_iter().chain(outputs).collect()
    }

    fn warnings(&self) -> Vec<String> {
        let warnings = [
            (self.effective_rows < STEADY_ROWS, format!("the rms of {} rows is rough: it takes {STEADY_ROWS} to be steady", self.effective_rows)),
            (!self.unseen, "the network may have trained on some of these rows: a model that is of version 1 or imported cannot tell".into()),
            (
                self.outputs.iter().any(|output| output.spread.is_none()),
                "these rows cover a part of the trained range only, so it is unknown whether outliers stretch a target's range".into(),
            ),
        ];
        warnings.into_iter().filter_map(|(applies, warning)| applies.then_some(warning)).collect()
    }
}
