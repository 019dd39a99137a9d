//! Judges the model of a table: each output's error as a share of its range, with no row trimmed.

mod budget;
mod figures;
mod gate;
mod judge;
mod metrics;
mod tally;

use gainsmith_files::Invalid;
use gainsmith_surrogate::table::TableFile;
use serde_json::Value;

pub use self::budget::Budget;
pub(crate) use self::gate::STRETCHED;
pub use self::gate::{OutputThresholds, Thresholds};
pub use self::judge::Judge;
pub(crate) use self::judge::position;
pub(crate) use self::metrics::{InputBin, InputProfile};
pub use self::metrics::{Metrics, Output};
use crate::judging::Judging;
use crate::report::Described;
use crate::{Evaluation, Limits, NotChecked, Part, Report, TABLE_GATE, Verdict, figure, percent};

/// From so many rows on, an rms is good to 7%.
const STEADY_ROWS: usize = 100;

impl Report<Metrics> {
    /// For a table's model, with the verdict on its metrics on the named data.
    pub(crate) fn of_table(
        file: &TableFile,
        data: Vec<String>,
        metrics: Metrics,
        verdict: Verdict<String>,
    ) -> Self {
        Self::assemble(file, data, verdict, metrics)
    }
}

impl<'a> Judging<'a> for Judge<'a> {
    type Model = TableFile;
    const TABLE: &'static str = TABLE_GATE;

    fn begin(models: &[&'a TableFile], limits: &Limits) -> Result<Self, Invalid> {
        limits.check_targets(
            models[0].function().scaling().targets().iter().map(|column| &column.name[..]),
        )?;
        Self::new(models)
            .ok_or_else(|| Invalid::new("baseline", "has other inputs or targets than the model"))
    }

    fn take(&mut self, part: &Part) {
        match part {
            Part::Rows(rows) => self.add(rows),
            Part::EndOfRows(summary) => self.end_table(summary),
            _ => {}
        }
    }

    fn conclude(
        self,
        model: &TableFile,
        limits: &Limits,
        data: Vec<String>,
    ) -> Result<Evaluation, Invalid> {
        let caveat = self.caveat();
        let (mut all, gate) = (self.finish().into_iter(), &limits.table_gate);
        let (metrics, baseline) = (all.next().expect("there is a model"), all.next());
        let mut verdict = gate.judge(&metrics, baseline.as_ref());
        let is_set = limits.stated_in(Self::TABLE).contains(&"max_rms_growth")
            || gate.max_rms_growth != Thresholds::default().max_rms_growth;
        verdict.not_checked.extend(
            (is_set && baseline.is_none()).then(|| NotChecked::without_baseline("rms_growth")),
        );
        let mut report = Report::of_table(model, data, metrics, verdict);
        report.warnings.extend(caveat);
        Ok(report.into())
    }
}

impl Limits {
    /// Fails if a threshold is set for a target that is not among these.
    pub fn check_targets<'a>(&self, targets: impl Iterator<Item = &'a str>) -> Result<(), Invalid> {
        self.table_gate.check_names(targets).map_err(|invalid| invalid.within(Judge::TABLE))
    }
}

impl Described for Metrics {
    fn error(&self) -> f64 {
        self.rms
    }

    fn card(&self) -> Value {
        self.summary()
    }

    fn skipped_rows(&self) -> usize {
        self.skipped_rows
    }

    fn meaning(check: &str) -> &'static str {
        match check.split(':').next().unwrap_or_default() {
            "rms" => "the rms error, as a share of the target's range",
            "log_rms" => "the same for the target's logarithm",
            "error" => "the largest error, as a share of the target's range",
            "absolute_rms" => "the rms error, in the target's own units",
            "absolute_error" => "the largest error, in the target's own units",
            "mse" => "the mean squared error of all outputs, in the table's units",
            "outside" => "the share of rows outside the trained range",
            "rms_growth" => "the rms error over the baseline's",
            _ => "",
        }
    }

    fn headline(&self) -> Vec<String> {
        let unseen = if self.unseen { " unseen" } else { "" };
        let rows = format!(
            "{}{unseen} rows, {} of them outside the trained range",
            self.rows,
            percent(self.outside)
        );
        let outputs = self.outputs.iter().map(|output @ Output { name, rms, rms_by_stage, error, .. }| {
            let [own_rms, own_error] = [output.absolute_rms, output.absolute_error].map(figure);
            let [rms, float, error] = [*rms, rms_by_stage.float, *error].map(percent);
            format!("{name}: rms error {rms} of its range ({float} before quantisation), at worst {error}; in its own units {own_rms} and {own_error}")
        });
        [rows].into_iter().chain(outputs).collect()
    }

    fn footnote(&self) -> Option<String> {
        None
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

    fn left_out(&self) -> (usize, &'static str) {
        (self.seen_rows, "rows")
    }

    fn repeats(&self) -> (usize, &'static str) {
        (self.repeated_rows, "rows")
    }
}
