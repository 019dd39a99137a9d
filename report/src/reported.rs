//! What the metrics of every kind of model give to a report.

use gainsmith_quantize::LossPoint;
use serde::Serialize;

use crate::verdict::Verdict;

/// What a page calls the three stages of a model.
pub(crate) type StageNames = [&'static str; 3];

/// The metrics of one kind of model. They are serialised into `metrics.json`.
pub(crate) trait Reported: Serialize + Send + Sync + 'static {
    /// The template of `report.html`.
    const PAGE: &str;

    /// What a check measures. Its name comes without the `:` and the output or bin after it.
    fn meaning(check: &str) -> &'static str;

    fn summary(&self) -> Summary;

    /// The figures of the page, under the names that its template uses.
    fn figures(
        &self,
        history: &[LossPoint],
        verdict: &Verdict,
        stages: StageNames,
    ) -> minijinja::Value;
}

/// What a terminal and a model card say of some metrics.
#[derive(Default)]
pub(crate) struct Summary {
    /// The one figure by which models are ranked.
    pub error: f64,
    /// The figures that the model card keeps.
    pub card: serde_json::Value,
    pub headline: Vec<String>,
    pub footnote: Option<String>,
    pub warnings: Vec<String>,
    pub skipped_rows: usize,
    /// The number and the noun of the tracks, rows or events that were left out as training data.
    pub left_out: (usize, &'static str),
    /// The number and the noun of the updates, rows or events that repeat an earlier one.
    pub repeats: (usize, &'static str),
}
