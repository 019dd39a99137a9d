//! The two documents of a judged model: `metrics.json` and `report.html`.

use gainsmith_quantize::LossPoint;
use gainsmith_surrogate::ModelFile;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;
use serde_json::Value;

use crate::{Metrics, Thresholds, Verdict, figures};

/// Everything that is reported. Its serialised form is `metrics.json`, where NaN is `null`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Of the model file.
    pub model_sha256: String,
    /// `residual` or `raw`.
    pub encoding: &'static str,
    /// The network's inputs, then the width of each layer.
    pub shape: Vec<usize>,
    /// The network's cost.
    pub dp4a: usize,
    /// The names of the data.
    pub data: Vec<String>,
    /// The gate's outcome.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// The figures.
    #[serde(flatten)]
    pub metrics: Metrics,
    /// The loss curves.
    pub history: Vec<LossPoint>,
    /// The check of the exported header, or null if none was made.
    pub verification: Value,
}

impl Report {
    /// Applies the gate to a model's metrics on the named data.
    pub fn new(
        file: &ModelFile,
        data: Vec<String>,
        metrics: Metrics,
        thresholds: &Thresholds,
    ) -> Self {
        let (model, network) = (file.model(), file.model().surrogate.network());
        Self {
            model_sha256: file.sha256(),
            encoding: model.surrogate.encoding().name(),
            shape: [network.inputs()]
                .into_iter()
                .chain(network.layers().iter().map(|layer| layer.outputs()))
                .collect(),
            dp4a: network.dp4a_count(),
            data,
            verdict: thresholds.judge(&metrics),
            metrics,
            history: model.card.history.clone(),
            verification: Value::Null,
        }
    }

    /// The text of `metrics.json`.
    pub fn json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a report has only string keys") + "\n"
    }

    /// One page that needs no other file. Names are escaped.
    pub fn html(&self) -> String {
        let mut environment = Environment::new();
        // JSON has turned each NaN of the verification into null.
        environment.add_filter("figure", |value: Option<f64>| figure(value.unwrap_or(f64::NAN)));
        environment.add_filter("percent", |share: f64| {
            if share.is_nan() { figure(share) } else { format!("{:.3}%", 100.0 * share) }
        });
        let max_mse = self
            .verdict
            .checks
            .iter()
            .find(|check| check.name == "mse")
            .map_or(f64::NAN, |check| check.limit);
        let page = context! {
            style => include_str!("style.css"),
            report => Serde(self),
            training => Serde(figures::training(&self.history, &self.metrics.accuracy, max_mse)),
            gains => Serde(figures::gains(&self.metrics.accuracy, max_mse)),
            filter => Serde(self.metrics.closure.as_ref().map(figures::filter)),
        };
        let rendered =
            environment.render_named_str("report.html", include_str!("report.html"), page);
        rendered.expect("the template is fixed, and a report holds all that it needs")
    }
}

/// A number as the report and the gate print it.
pub fn figure(value: f64) -> String {
    match value.abs() {
        size if size.is_nan() => "none".to_owned(),
        0.0 => "0".to_owned(),
        0.01..100.0 => format!("{value:.4}"),
        _ => format!("{value:.2e}"),
    }
}
