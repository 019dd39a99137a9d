//! Judges a classifier: the shares of the signal and of the background that pass, with their statistical errors.

mod figures;
mod gate;
mod judge;
mod metrics;
mod tally;

use gainsmith_files::Invalid;
use gainsmith_surrogate::classifier::ClassifierFile;
use serde_json::{Value, json};

pub use self::gate::Thresholds;
pub(crate) use self::judge::Judge;
use self::metrics::{Metrics, Share};
use crate::judging::Judging;
use crate::report::Described;
use crate::{CLASSIFIER_GATE, Evaluation, Limits, Part, Report, percent};

impl<'a> Judging<'a> for Judge<'a> {
    type Model = ClassifierFile;
    const TABLE: &'static str = CLASSIFIER_GATE;

    fn begin(models: &[&'a ClassifierFile], limits: &Limits) -> Result<Self, Invalid> {
        let bins = models[0].classifier().working_point().axes.len();
        limits.check_bins(bins > 0)?;
        Self::new(models).map_err(|cause| Invalid::new("baseline", cause))
    }

    fn take(&mut self, part: &Part) {
        match part {
            Part::Rows(rows) => self.add(rows),
            Part::EndOfRows(summary) => self.skipped_rows += summary.skipped_rows,
            _ => {}
        }
    }

    fn conclude(
        self,
        model: &ClassifierFile,
        limits: &Limits,
        data: Vec<String>,
    ) -> Result<Evaluation, Invalid> {
        let metrics = self.finish();
        let verdict = limits.classifier_gate.judge(&metrics, &limits.stated_in(Self::TABLE));
        Ok(Report::assemble(model, data, verdict, metrics).into())
    }
}

impl Limits {
    /// Fails if a threshold is set for the bins of a classifier that has none.
    pub fn check_bins(&self, has_bins: bool) -> Result<(), Invalid> {
        if has_bins || self.classifier_gate.max_bin_fake_rate.is_none() {
            return Ok(());
        }
        Err(Invalid::new("max_bin_fake_rate", "is set, but the model has no bins")
            .within(Judge::TABLE))
    }
}

impl Described for Metrics {
    fn error(&self) -> f64 {
        self.overall.fake_rate
    }

    fn card(&self) -> Value {
        let (efficiency, fake_rate) = (self.overall.efficiency, self.overall.fake_rate);
        json!({ "rows": self.rows, "efficiency": efficiency, "fake_rate": fake_rate, "auc": self.auc })
    }

    fn skipped_rows(&self) -> usize {
        self.skipped_rows
    }

    fn meaning(check: &str) -> &'static str {
        match check.split(':').next().unwrap_or_default() {
            "efficiency" => "the share of the signal that passes",
            "fake_rate" => "the share of the background that passes",
            "auc" => "the chance that a row of signal scores above one of background",
            "outside" => "the share of rows outside the trained range",
            "efficiency_loss" => "the baseline's efficiency less the model's",
            "fake_rate_growth" => "the fake rate over the baseline's",
            _ => "",
        }
    }

    fn headline(&self) -> Vec<String> {
        let Self { rows, label, signal, wanted_efficiency, overall, by_stage, .. } = self;
        let text = |Share { value, error, .. }| format!("{} ± {}", percent(value), percent(error));
        let point = match *wanted_efficiency {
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
        if self.classes.len() > 2 {
            lines.push(format!("{} of the rows get their own class", percent(self.accuracy)));
        }
        lines
    }

    fn footnote(&self) -> Option<String> {
        None
    }

    fn warnings(&self) -> Vec<String> {
        let doubt = "the network may have trained on some of these rows: a model that is imported or does not keep its own cannot tell";
        Vec::from_iter((!self.unseen).then(|| doubt.to_owned()))
    }

    fn left_out(&self) -> (usize, &'static str) {
        (self.seen_rows, "rows")
    }

    fn repeats(&self) -> (usize, &'static str) {
        (self.repeated_rows, "rows")
    }
}
