//! The two documents of a judged model: `metrics.json` and `report.html`.

use std::fmt::{Debug, Display};

use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::{Conversion, Fidelity, Kind};
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value;

use crate::evaluation::Described;
use crate::{Reason, Verdict, percent};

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
        let meanings = Vec::from_iter(
            names.map(|name| crate::fidelity::meaning(&name).unwrap_or(M::meaning(&name))),
        );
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
