//! An evaluated model of any kind, as text for a terminal or CI, as `metrics.json` and as `report.html`.

use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::{Conversion, Fidelity, Kind};
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value;

use crate::reported::Reported;
use crate::structure::Structure;
use crate::verdict::{Check, Reason, Verdict};
use crate::{figure, page, percent};

/// The check of the error that an imported model had when it was made.
pub(crate) const FIDELITY: &str = "fidelity";
/// The check of an imported classifier's error on the evaluated rows.
pub(crate) const SCORE_RMS: &str = "score_rms";

/// A model's figures on some data, and the gate's verdict on them.
pub struct Evaluation {
    /// The figure by which models are ranked: a gain's MSE, a table's worst rms error, or a fake rate.
    pub error: f64,
    /// The accuracy in a few sentences, without the gate.
    pub headline: Vec<String>,
    /// Warnings of what the figures do not show.
    pub warnings: Vec<String>,
    /// The number and the noun of the tracks, rows or events that were left out as training data.
    pub left_out: (usize, &'static str),
    /// The headline figures, as the model card keeps them.
    pub card: Value,
    pub(crate) verdict: Verdict,
    footnote: Option<String>,
    subject: Subject,
    provenance: Provenance,
    metrics: Box<dyn Documents>,
}

/// The contents of `metrics.json`, where NaN is `null`.
#[derive(Serialize)]
struct Report<'a, M> {
    #[serde(flatten)]
    subject: &'a Subject,
    #[serde(flatten)]
    verdict: &'a Verdict,
    #[serde(flatten)]
    metrics: &'a M,
    #[serde(flatten)]
    provenance: &'a Provenance,
    warnings: &'a [String],
}

/// The model that was evaluated, and the names of the data.
#[derive(Serialize)]
struct Subject {
    model_sha256: String,
    /// `residual`, `raw`, `compact`, `table` or `classifier`.
    encoding: &'static str,
    #[serde(flatten)]
    structure: Structure,
    /// The number of Gaussians for each target of a model with uncertainties.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    components: Vec<usize>,
    data: Vec<String>,
}

/// How the model and its header were made.
#[derive(Serialize)]
struct Provenance {
    history: Vec<LossPoint>,
    /// The check of the exported header, or null if none was made.
    verification: Value,
    /// The namespace of the header, whose file has that name too.
    header: String,
    /// How closely an imported model followed the user's network when it was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    fidelity: Option<Fidelity>,
}

/// Writes the documents that need the type of the metrics.
trait Documents: Send + Sync {
    fn json(&self, evaluation: &Evaluation) -> String;
    fn html(&self, evaluation: &Evaluation) -> String;
}

impl<M: Reported> Documents for M {
    fn json(&self, evaluation: &Evaluation) -> String {
        let json = serde_json::to_string_pretty(&evaluation.report(self));
        json.expect("a report has only string keys") + "\n"
    }

    fn html(&self, evaluation: &Evaluation) -> String {
        let Evaluation { verdict, subject, provenance, .. } = evaluation;
        let meaning = |check: &Check| match check.name.split(':').next().unwrap_or_default() {
            FIDELITY => "the rms error against the network that was imported, when it was made",
            SCORE_RMS => "the rms error of the score against that network, on these rows",
            name => M::meaning(name),
        };
        let values = context! {
            report => Serde(evaluation.report(self)),
            meanings => Vec::from_iter(verdict.checks.iter().map(meaning)),
            origin => provenance.origin(subject),
            structure => format!("A{}", &subject.structure.words[1..]),
            cost => subject.structure.cost_in_words(),
            stages => Serde(subject.structure.stages()),
            ..self.figures(&provenance.history, verdict, subject.structure.stages())
        };
        page::render(M::PAGE, values)
    }
}

impl Evaluation {
    pub(crate) fn new(
        model: &dyn Kind,
        data: Vec<String>,
        mut verdict: Verdict,
        metrics: impl Reported,
    ) -> Self {
        let (summary, card) = (metrics.summary(), model.card());
        let ((copies, things), skipped) = (summary.repeats, summary.skipped_rows);
        for check in &mut verdict.checks {
            if let Some(Reason::TooFew { has_repeats, .. }) = &mut check.reason {
                *has_repeats = copies > 0;
            }
        }
        let subject = Subject {
            model_sha256: model.sha256(),
            encoding: model.encoding().0,
            structure: Structure::of(model),
            components: model.components().to_vec(),
            data,
        };
        let provenance = Provenance {
            history: card.history.clone(),
            verification: Value::Null,
            header: model.template().default_name.to_owned(),
            fidelity: card.fidelity.clone(),
        };
        let mut headline = summary.headline;
        headline.extend(
            provenance.origin(&subject).into_iter().chain(subject.structure.cost_in_words()),
        );
        headline.extend((copies > 0).then(|| {
            format!("{copies} {things} are copies of others, and make the sample no larger")
        }));
        headline.extend((skipped > 0).then(|| format!("bad rows skipped: {skipped}")));
        Self {
            error: summary.error,
            headline,
            warnings: [card.warnings.clone(), summary.warnings].concat(),
            left_out: summary.left_out,
            card: summary.card,
            verdict,
            footnote: summary.footnote,
            subject,
            provenance,
            metrics: Box::new(metrics),
        }
    }

    /// Whether every check passed.
    pub fn passed(&self) -> bool {
        self.verdict.passed
    }

    /// The names of the checks that failed.
    pub fn failed_checks(&self) -> Vec<String> {
        let failed = self.verdict.checks.iter().filter(|check| !check.passed);
        failed.map(|check| check.name.clone()).collect()
    }

    /// Makes this the evaluation of a file with the same networks, whose model card has taken in these figures.
    pub fn transfer_to(&mut self, model: &dyn Kind) {
        self.subject.model_sha256 = model.sha256();
    }

    /// Names the model's header, and records the outcome of its verification.
    pub fn set_header(&mut self, name: String, verification: Value) {
        (self.provenance.header, self.provenance.verification) = (name, verification);
    }

    /// The headline, each check, and the verdict, for a terminal.
    pub fn summary(&self) -> String {
        let word = |passed| if passed { "passed" } else { "FAILED" };
        let mut lines = self.headline.clone();
        let Verdict { checks, not_checked, .. } = &self.verdict;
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
        for skipped in not_checked {
            lines.push(format!("  {:<width$} not checked: {}", skipped.name, skipped.reason));
        }
        lines.extend(self.footnote.iter().map(|text| format!("  {text}")));
        lines.push(format!("gate {}", word(self.passed())));
        lines.join("\n")
    }

    /// The text of `metrics.json`.
    pub fn json(&self) -> String {
        self.metrics.json(self)
    }

    /// The text of `report.html`, which needs no other file. Names are escaped.
    pub fn html(&self) -> String {
        self.metrics.html(self)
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
        let Subject { model_sha256, data, .. } = &self.subject;
        let mut lines = vec![format!("Model {} on {}", &model_sha256[..12], data.join(", "))];
        lines.extend(self.headline.iter().chain(&self.footnote).cloned());
        lines.extend(self.warnings.iter().map(|warning| format!("Warning: {warning}")));
        lines
    }

    fn report<'a, M>(&'a self, metrics: &'a M) -> Report<'a, M> {
        let Self { subject, verdict, provenance, warnings, .. } = self;
        Report { subject, verdict, metrics, provenance, warnings }
    }
}

impl Provenance {
    /// Says what an imported model was made from and how, and gives its error against that network.
    fn origin(&self, Subject { encoding, structure, .. }: &Subject) -> Option<String> {
        let Fidelity { network, conversion, rows, rms, largest, .. } = self.fidelity.as_ref()?;
        let conversion = match conversion {
            Conversion::Distilled => "distilled into ReLU layers",
            Conversion::Trained => {
                "converted exactly, then rounded with quantisation-aware training"
            }
            Conversion::Rounded => "converted exactly, then rounded",
            Conversion::Direct => "converted exactly",
        };
        let errors = match *encoding {
            "classifier" => format!("{rms:.4} in the score, at worst {largest:.4}"),
            _ => format!("{} of the range, at worst {}", percent(*rms), percent(*largest)),
        };
        Some(format!(
            "your network, {network}, was {conversion}{}. Against it, {rows} test rows had an rms error of {errors}",
            structure.layers_in_words()
        ))
    }
}
