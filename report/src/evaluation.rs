//! A judged model of any kind, and the words in which a terminal and CI tell of it.

use gainsmith_surrogate::Kind;
use serde_json::Value;

use crate::report::Described;
use crate::{Check, Report, Verdict, figure};

/// The part of a [`Report`] that is not the same for all kinds.
trait Documents: Send + Sync {
    fn json(&self) -> String;
    fn html(&self) -> String;
    fn set_header(&mut self, name: String, verification: Value);
    fn model_sha256(&mut self) -> &mut String;
    fn add_check(&mut self, check: Check, warning: Option<String>);
}

impl<M: Described> Documents for Report<M> {
    fn json(&self) -> String {
        self.json()
    }

    fn html(&self) -> String {
        self.html()
    }

    fn set_header(&mut self, name: String, verification: Value) {
        (self.header, self.verification) = (name, verification);
    }

    fn model_sha256(&mut self) -> &mut String {
        &mut self.model_sha256
    }

    fn add_check(&mut self, check: Check, warning: Option<String>) {
        self.verdict.push(check);
        self.warnings.extend(warning);
    }
}

/// A model's figures on some data, and the gate's verdict on them.
pub struct Evaluation {
    /// Each check, and whether all passed.
    pub verdict: Verdict<String>,
    /// The figure by which models are ranked: a gain's MSE, a table's worst rms error, or a fake rate.
    pub error: f64,
    /// The accuracy in a few sentences, without the gate.
    pub headline: Vec<String>,
    /// What the figures do not show.
    pub warnings: Vec<String>,
    /// How many tracks or rows were left out because they taught the model, and which of the two.
    pub left_out: (usize, &'static str),
    /// The headline figures, as a model's card keeps them.
    pub card: Value,
    subject: String,
    footnote: Option<String>,
    documents: Box<dyn Documents>,
}

impl<M: Described> From<Report<M>> for Evaluation {
    fn from(report: Report<M>) -> Self {
        let (metrics, Verdict { passed, checks, not_checked }) =
            (&report.metrics, report.verdict.clone());
        let named = |check: Check<M::Name>| {
            let Check { name, value, limit, minimum, error, passed, baseline, reason } = check;
            Check { name: name.to_string(), value, limit, minimum, error, passed, baseline, reason }
        };
        let skipped = (metrics.skipped_rows() > 0)
            .then(|| format!("bad rows skipped: {}", metrics.skipped_rows()));
        let (copies, things) = metrics.repeats();
        let repeated = (copies > 0).then(|| {
            format!("{copies} {things} are copies of others, and make the sample no larger")
        });
        Self {
            verdict: Verdict {
                passed,
                checks: checks.into_iter().map(named).collect(),
                not_checked,
            },
            error: metrics.error(),
            headline: metrics
                .headline()
                .into_iter()
                .chain(report.origin())
                .chain(repeated)
                .chain(skipped)
                .collect(),
            warnings: report.warnings.clone(),
            left_out: metrics.left_out(),
            card: metrics.card(),
            subject: format!("Model {} on {}", &report.model_sha256[..12], report.data.join(", ")),
            footnote: metrics.footnote(),
            documents: Box::new(report),
        }
    }
}

impl Evaluation {
    /// Whether every check passed.
    pub fn passed(&self) -> bool {
        self.verdict.passed
    }

    /// The names of those that did not.
    pub fn failed_checks(&self) -> Vec<String> {
        self.verdict
            .checks
            .iter()
            .filter(|check| !check.passed)
            .map(|check| check.name.clone())
            .collect()
    }

    /// Makes it that of a file with the same networks, whose card has since taken in these figures.
    pub fn transfer_to(&mut self, model: &dyn Kind) {
        let old = std::mem::replace(self.documents.model_sha256(), model.sha256());
        self.subject = self.subject.replacen(&old[..12], &model.sha256()[..12], 1);
    }

    /// Names the model's header, and records what became of its check.
    pub fn set_header(&mut self, name: String, verification: Value) {
        self.documents.set_header(name, verification);
    }

    /// For a check that is the same for several kinds of model.
    pub(crate) fn add_check(&mut self, check: Check, warning: Option<String>) {
        self.verdict.push(check);
        self.warnings.extend(warning.clone());
        self.documents.add_check(check, warning);
    }

    /// The headline, each check, and the verdict.
    pub fn summary(&self) -> String {
        let word = |passed| if passed { "passed" } else { "FAILED" };
        let mut lines = self.headline.clone();
        let checks = &self.verdict.checks;
        let width = checks.iter().map(|check| check.name.chars().count()).fold(18, usize::max);
        let digits =
            checks.iter().map(|check| check.texts()[0].chars().count()).fold(8, usize::max);
        for check @ Check { name, passed, baseline, reason, .. } in checks {
            let [value, limit] = check.texts();
            let baseline =
                baseline.map(|value| format!("  (baseline {})", figure(value))).unwrap_or_default();
            let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
            lines.push(format!(
                "  {name:<width$} {value:>digits$}  limit {limit:>8}  {}{reason}{baseline}",
                word(*passed)
            ));
        }
        lines.extend(
            self.verdict
                .not_checked
                .iter()
                .map(|one| format!("  {:<width$} not checked: {}", one.name, one.reason)),
        );
        lines.extend(self.footnote.iter().map(|text| format!("  {text}")));
        lines.push(format!("gate {}", word(self.passed())));
        lines.join("\n")
    }

    /// The text of `metrics.json`.
    pub fn json(&self) -> String {
        self.documents.json()
    }

    /// The text of `report.html`, which needs no other file.
    pub fn html(&self) -> String {
        self.documents.html()
    }

    /// The checks as JUnit XML.
    pub fn junit(&self) -> String {
        self.verdict.junit("gainsmith gate", &self.prose())
    }

    /// The summary as Markdown.
    pub fn markdown(&self) -> String {
        self.verdict.markdown("gainsmith gate", &self.prose())
    }

    fn prose(&self) -> Vec<String> {
        let warnings = self.warnings.iter().map(|warning| format!("Warning: {warning}"));
        [&self.subject]
            .into_iter()
            .chain(&self.headline)
            .chain(&self.footnote)
            .cloned()
            .chain(warnings)
            .collect()
    }
}
