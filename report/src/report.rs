//! The two documents of a judged model: `metrics.json` and `report.html`.

use std::fmt::{Debug, Display};

use gainsmith_quantize::{IntNetwork, LossPoint};
use gainsmith_surrogate::table::TableFile;
use gainsmith_surrogate::{Card, ModelFile};
use minijinja::context;
use minijinja::value::Serde;
use serde::Serialize;
use serde_json::Value;

use crate::{Metrics, Thresholds, Verdict, figures, page, table};

/// Everything that is reported. Its serialised form is `metrics.json`, where NaN is `null`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report<M: Figures = Metrics> {
    /// Of the model file.
    pub model_sha256: String,
    /// `residual`, `raw` or `table`.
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
}

/// The metrics of a gain or of a table.
pub trait Figures: Serialize + Sized {
    /// What its checks are called by.
    type Name: Clone + Debug + Display + Serialize;

    #[doc(hidden)]
    fn page(report: &Report<Self>) -> String;
}

impl Report {
    /// Applies the gate to a model's metrics on the named data.
    pub fn new(
        file: &ModelFile,
        data: Vec<String>,
        metrics: Metrics,
        thresholds: &Thresholds,
    ) -> Self {
        let (model, verdict) = (file.model(), thresholds.judge(&metrics));
        let subject = (
            file.sha256(),
            model.surrogate.encoding().name(),
            model.surrogate.network(),
            &model.card,
        );
        Self::assemble(subject, data, verdict, metrics)
    }
}

impl Report<table::Metrics> {
    /// For a table's model, with the verdict on its metrics on the named data.
    pub fn of_table(
        file: &TableFile,
        data: Vec<String>,
        metrics: table::Metrics,
        verdict: Verdict<String>,
    ) -> Self {
        Self::assemble(
            (file.sha256(), "table", file.function().network(), file.card()),
            data,
            verdict,
            metrics,
        )
    }
}

impl<M: Figures> Report<M> {
    fn assemble(
        (model_sha256, encoding, network, card): (String, &'static str, &IntNetwork, &Card),
        data: Vec<String>,
        verdict: Verdict<M::Name>,
        metrics: M,
    ) -> Self {
        let widths = network.layers().iter().map(|layer| layer.outputs());
        Self {
            model_sha256,
            encoding,
            shape: [network.inputs()].into_iter().chain(widths).collect(),
            dp4a: network.dp4a_count(),
            data,
            verdict,
            metrics,
            history: card.history.clone(),
            verification: Value::Null,
        }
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

impl Figures for Metrics {
    type Name = &'static str;

    fn page(report: &Report) -> String {
        let (checks, metrics) = (&report.verdict.checks, &report.metrics);
        let max_mse =
            checks.iter().find(|check| check.name == "mse").map_or(f64::NAN, |check| check.limit);
        let values = context! {
            report => Serde(report),
            training => Serde(figures::training(&report.history, &metrics.accuracy, max_mse)),
            gains => Serde(figures::gains(&metrics.accuracy, max_mse)),
            filter => Serde(metrics.closure.as_ref().map(figures::filter)),
        };
        page::render(include_str!("report.html"), values)
    }
}
