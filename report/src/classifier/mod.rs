//! Evaluates a classifier: the shares of the signal and of the background that pass, with their statistical errors.

mod evaluator;
mod figures;
mod gate;
mod metrics;
mod tally;

use gainsmith_files::Invalid;
use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::Kind;
use minijinja::value::Serde;
use minijinja::{Value, context};
use serde_json::json;

pub(crate) use self::evaluator::ClassifierEvaluator;
pub use self::gate::Thresholds;
use self::metrics::{Metrics, Share};
use crate::figures::loss_curves;
use crate::reported::{Reported, StageNames, Summary};
use crate::verdict::Verdict;
use crate::{CLASSIFIER_GATE, Evaluation, Limits, percent};

impl ClassifierEvaluator<'_> {
    pub fn finish(self, model: &dyn Kind, limits: &Limits, data: Vec<String>) -> Evaluation {
        let metrics = self.metrics();
        let verdict = limits.classifier_gate.verdict(&metrics, &limits.stated_in(CLASSIFIER_GATE));
        Evaluation::new(model, data, verdict, metrics)
    }
}

impl Limits {
    /// Fails if a threshold is set for the bins of a classifier that has none.
    pub fn check_bins(&self, has_bins: bool) -> Result<(), Invalid> {
        if has_bins || self.classifier_gate.max_bin_fake_rate.is_none() {
            return Ok(());
        }
        let invalid = Invalid::new("max_bin_fake_rate", "is set, but the model has no bins");
        Err(invalid.within(CLASSIFIER_GATE))
    }
}

impl Reported for Metrics {
    const PAGE: &str = include_str!("report.html");

    fn meaning(check: &str) -> &'static str {
        match check {
            "efficiency" => "the share of the signal that passes",
            "fake_rate" => "the share of the background that passes",
            "auc" => "the chance that a row of signal scores above one of background",
            "outside" => "the share of rows outside the trained range",
            "efficiency_loss" => "the baseline's efficiency less the model's",
            "fake_rate_growth" => "the fake rate over the baseline's",
            _ => "",
        }
    }

    fn summary(&self) -> Summary {
        let (efficiency, fake_rate) = (self.overall.efficiency, self.overall.fake_rate);
        let doubt = "the network may have trained on some of these rows: a model that is imported or does not keep its own cannot tell";
        Summary {
            error: fake_rate,
            card: json!({ "rows": self.rows, "efficiency": efficiency, "fake_rate": fake_rate, "auc": self.auc }),
            headline: self.headline(),
            footnote: None,
            warnings: Vec::from_iter((!self.unseen).then(|| doubt.to_owned())),
            skipped_rows: self.skipped_rows,
            left_out: (self.seen_rows, "rows"),
            repeats: (self.repeated_rows, "rows"),
        }
    }

    fn figures(&self, history: &[LossPoint], _: &Verdict, stages: StageNames) -> Value {
        let caption = "The cross-entropy, with every class weighed alike. The float network that is kept is the best on the validation rows.";
        let training = [loss_curves(caption, history)];
        context! { curves => Serde(figures::curves(self, stages)), training => Serde(training) }
    }
}

impl Metrics {
    fn headline(&self) -> Vec<String> {
        let Self { rows, label, signal, wanted_efficiency, overall, by_stage, .. } = self;
        let text = |Share { value, error, .. }| format!("{} ± {}", percent(value), percent(error));
        let point = match *wanted_efficiency {
            0.0 if self.has_given_cuts => "at your cuts".to_owned(),
            0.0 => "at a score of 0.5".to_owned(),
            wanted => format!("for a working point of {}", percent(wanted)),
        };
        let mut lines = vec![
            format!(
                "{rows}{} rows, {} of them outside the trained range; the signal is {label} = {signal}",
                if self.unseen { " unseen" } else { "" },
                percent(self.outside)
            ),
            format!("{} of the signal passes, {point}", text(overall.signal)),
            format!(
                "{} of the background passes ({} before quantisation, which changed {} of the decisions)",
                text(overall.background),
                percent(by_stage.float.fake_rate),
                percent(self.changed_decisions)
            ),
        ];
        lines.extend(self.source.iter().map(|source| {
            format!(
                "the area under its ROC curve is {:.5}, and under that of your model {:.5}",
                self.auc, source.auc
            )
        }));
        if self.classes.len() > 2 {
            lines.push(format!("{} of the rows get their own class", percent(self.accuracy)));
        }
        lines
    }
}
