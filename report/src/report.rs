//! The two documents of a judged model: `metrics.json` and `report.html`.

use std::fmt::{Debug, Display};

use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::{Conversion, Fidelity, Kind};
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value;

use crate::{Reason, Verdict, percent};

/// The check of the error that the model had when it was made.
pub(crate) const FIDELITY: &str = "fidelity";
/// The check of a classifier's error on the rows that are judged.
pub(crate) const SCORE_RMS: &str = "score_rms";

/// Everything that is reported. Its serialised form is `metrics.json`, where NaN is `null`.
#[derive(Clone, Debug, Serialize)]
pub struct Report<M: Figures> {
    /// Of the model file.
    pub model_sha256: String,
    /// `residual`, `raw`, `compact`, `table` or `classifier`.
    pub encoding: &'static str,
    /// The network's inputs, then the width of each layer.
    pub shape: Vec<usize>,
    /// The network's cost.
    pub dp4a: usize,
    /// The names of the data.
    pub data: Vec<String>,
    /// The gate's outcome.
    #[serde(flatten)]
    pub verdict: Verdict<M::Name>,
    /// The figures.
    #[serde(flatten)]
    pub metrics: M,
    /// The loss curves.
    pub history: Vec<LossPoint>,
    /// The check of the exported header, or null if none was made.
    pub verification: Value,
    /// The namespace of the header, whose file has that name too.
    pub header: String,
    /// How closely an imported model followed the user's network when it was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fidelity: Option<Fidelity>,
    /// What the figures do not show.
    pub warnings: Vec<String>,
}

/// The metrics of a gain or of a table.
pub trait Figures: Serialize + Sized {
    /// What its checks are called by.
    type Name: Clone + Debug + Display + Serialize;

    /// Renders a report of these figures as HTML.
    fn page(report: &Report<Self>) -> String;
}

impl<M: Figures> Report<M> {
    pub(crate) fn assemble(
        model: &dyn Kind,
        data: Vec<String>,
        mut verdict: Verdict<M::Name>,
        metrics: M,
    ) -> Self
    where
        M: Described,
    {
        for check in &mut verdict.checks {
            if let Some(Reason::TooFew { has_repeats, .. }) = &mut check.reason {
                *has_repeats = metrics.repeats().0 > 0;
            }
        }
        let (network, card) = (model.networks().integer, model.card());
        let widths = network.layers().iter().map(|layer| layer.outputs());
        Self {
            model_sha256: model.sha256(),
            encoding: model.encoding().0,
            shape: [network.inputs()].into_iter().chain(widths).collect(),
            dp4a: network.dp4a_count(),
            data,
            verdict,
            history: card.history.clone(),
            verification: Value::Null,
            header: model.template().default_name.to_owned(),
            fidelity: card.fidelity.clone(),
            warnings: [card.warnings.clone(), metrics.warnings()].concat(),
            metrics,
        }
    }

    /// What the page of every kind is filled with.
    pub(crate) fn context(&self) -> minijinja::Value
    where
        M: Described,
    {
        let names = self.verdict.checks.iter().map(|check| check.name.to_string());
        let meanings =
            Vec::from_iter(names.map(|name| meaning(&name).unwrap_or(M::meaning(&name))));
        minijinja::context! { report => Serde(self), meanings, origin => self.origin() }
    }

    /// For an imported model: what it was made from and how, and its error against that.
    pub(crate) fn origin(&self) -> Option<String> {
        let Fidelity { network, conversion, rows, rms, largest, .. } = self.fidelity.as_ref()?;
        let conversion = match conversion {
            Conversion::Distilled => "distilled into ReLU layers",
            Conversion::Trained => {
                "converted exactly, then rounded with quantisation-aware training"
            }
            _ => "converted exactly, then rounded",
        };
        let errors = match self.encoding {
            "classifier" => format!("{rms:.4} in the score, at worst {largest:.4}"),
            _ => format!("{} of the range, at worst {}", percent(*rms), percent(*largest)),
        };
        Some(format!(
            "your network, {network}, was {conversion}. Against it, {rows} test rows had an rms error of {errors}"
        ))
    }

    /// The text of `metrics.json`.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys") + "\n"
    }

    /// One page that needs no other file. Names are escaped.
    pub fn html(&self) -> String {
        M::page(self)
    }
}

/// What differs between the summaries of the kinds.
pub(crate) trait Described:
    Figures<Name: Send + Sync + From<&'static str>> + Send + Sync + 'static
{
    /// The one figure by which models are ranked.
    fn error(&self) -> f64;
    /// What a model's card keeps.
    fn card(&self) -> Value;
    fn skipped_rows(&self) -> usize;
    /// What a check of this name measures.
    fn meaning(check: &str) -> &'static str;
    fn headline(&self) -> Vec<String>;
    fn footnote(&self) -> Option<String>;
    fn warnings(&self) -> Vec<String>;
    /// How many of what were left out because they taught the model.
    fn left_out(&self) -> (usize, &'static str);
    /// How many of what were found to repeat an earlier one.
    fn repeats(&self) -> (usize, &'static str);
}

/// What a check measures, if it is one of these.
pub(crate) fn meaning(check: &str) -> Option<&'static str> {
    match check {
        FIDELITY => Some("the rms error against the network that was imported, when it was made"),
        SCORE_RMS => Some("the rms error of the score against that network, on these rows"),
        _ => None,
    }
}
