//! Finds where in a model accuracy is lost.

use std::path::Path;

pub use gainsmith_report::table::Budget;
use gainsmith_report::{Evaluator, Limits, inspect_graph};
pub use gainsmith_report::{GraphLayer, LayerInspection, Structure};
use gainsmith_surrogate::Body;
pub use gainsmith_surrogate::table::Column;
use gainsmith_surrogate::table::TableFile;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::data::{Needs, Sample};
use crate::{Data, Error, Kind, Progress, Result, Silent};

const GENERATED_TRACKS: usize = 2000;
/// The most rows that are looked at, spread evenly over the data.
const ROWS: usize = 10_000;

/// A model, traced through its layers.
pub struct Inspection {
    /// The model.
    pub model: Box<dyn Kind>,
    /// The number of rows that were traced.
    pub rows: usize,
    /// Where the traced rows came from.
    pub traced_on: String,
    /// The figures of each layer.
    pub layers: Layers,
    /// For each output of a table's model, where its error comes from.
    pub budget: Vec<Budget>,
    /// The rows of that budget: the data if they have the targets, and otherwise the model's test rows.
    pub budget_on: String,
}

/// The figures of each layer.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Layers {
    /// Those of an INT8 network.
    Int8(Vec<LayerInspection>),
    /// Those of a graph.
    Graph(Vec<GraphLayer>),
}

/// Traces a model on data. Without files, it takes generated tracks, or random points of a table's ranges.
pub fn inspect(
    model: impl AsRef<Path>,
    data: &Data,
    progress: &dyn Progress,
) -> Result<Inspection> {
    let model = gainsmith_surrogate::read(model)?;
    let mut sample = Sample::read(data, &*model, progress)?;
    let mut traced_on = data.names().join(", ");
    if data.files.is_empty() {
        sample = Sample::made_up(&*model, GENERATED_TRACKS, ROWS, u64::MAX, progress)?;
        traced_on = match sample.tracks[..] {
            [] => "random points of the trained ranges".into(),
            _ => "tracks of the default recipe".into(),
        };
    }
    let (rows, layers) = match model.body() {
        Body::Networks(networks) => {
            let codes = sample.with(&*model, |inputs| model.encode(inputs));
            if codes.is_empty() {
                return Err(Error::unsuitable(
                    traced_on,
                    "the network takes none of these updates",
                ));
            }
            let rows = thinned(&codes, networks.integer.inputs());
            (rows.len(), Layers::Int8(gainsmith_report::inspect(networks, &rows.concat())))
        }
        Body::Graph(graph) => {
            let rows = thinned(&sample.rows, model.inputs().len());
            (rows.len(), Layers::Graph(inspect_graph(&*model, graph, &rows)))
        }
    };
    let (figures, budget_on) = match figures_on(data, &*model) {
        Some(figures) => (figures, traced_on.clone()),
        None => (model.card().metrics.clone(), "its test rows".to_owned()),
    };
    let budget = Vec::deserialize(&figures["budget"]).unwrap_or_default();
    Ok(Inspection { model, rows, traced_on, layers, budget, budget_on })
}

/// At most [`ROWS`] rows of this width, spread evenly over all.
fn thinned<T>(values: &[T], width: usize) -> Vec<&[T]> {
    values.chunks(width).step_by((values.len() / width).div_ceil(ROWS).max(1)).collect()
}

/// The figures that a table's model card would have on these data. Returns `None` unless they have new rows with its
/// targets.
fn figures_on(data: &Data, model: &dyn Kind) -> Option<Value> {
    let limits = Limits::default();
    let mut evaluator = Evaluator::new(model.downcast::<TableFile>()?, None, &limits).ok()?;
    for part in data.parts(model, Needs::InputsAndTargets, &Silent).ok()? {
        evaluator.add(&part.ok()?);
    }
    Some(evaluator.finish(Vec::new()).ok()?.card).filter(|figures| figures["rows"] != 0)
}

impl Inspection {
    /// The inspection as JSON, with the model's encoding and its model card.
    pub fn json(&self) -> Value {
        let Self { model, .. } = self;
        let (card, structure) = (model.card(), Structure::of(&**model));
        let (encoding, parameters) = model.encoding();
        json!({
            "model_sha256": model.sha256(),
            "encoding": encoding,
            "encoding_parameters": parameters,
            "dp4a": structure.dp4a,
            "cost": structure.cost,
            "scales": model.networks().map(|networks| networks.integer.scales()),
            "card": { "config": card.config, "seed": card.seed, "data": card.data, "metrics": card.metrics },
            "rows": self.rows,
            "traced_on": self.traced_on,
            "layers": self.layers,
            "budget": self.budget,
            "budget_on": self.budget_on,
        })
    }
}
