//! A model's layers, and what they cost beside the model that they were made from.

use gainsmith_graph::{Cost, Graph, Precision};
use gainsmith_surrogate::{Body, Kind, Stage};
use serde::Serialize;

use crate::reported::StageNames;

pub(crate) const OF_TRAINING: StageNames = ["float", "PTQ", "QAT"];
const OF_A_GRAPH: StageNames = ["source", "warp-wide", "one thread"];

/// The shape and the cost of a model.
#[derive(Clone, Debug, Serialize)]
pub struct Structure {
    /// The inputs of its first layer, or of its graph, and then the width of each layer.
    pub shape: Vec<usize>,
    /// The cost of an INT8 network in dp4a instructions, and zero for a graph.
    pub dp4a: usize,
    /// The precision of each layer of a graph.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precisions: Option<Vec<Precision>>,
    /// The estimated cost of a model that has a source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<Costs>,
    /// The model in words.
    #[serde(skip)]
    pub words: String,
}

/// The estimated instructions of a row on a GPU.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Costs {
    /// Those of the header.
    #[serde(flatten)]
    pub header: Cost,
    /// Those of its source, as plain fp32 code.
    pub source: f64,
}

impl Structure {
    /// Describes a model.
    pub fn of(model: &dyn Kind) -> Self {
        let costs = |source: &Graph| {
            Some(Costs { header: model.graph(Stage::Final)?.cost(), source: source.cost().thread })
        };
        let cost = model.card().source.as_ref().and_then(costs);
        match model.body() {
            Body::Graph(graph) => {
                let precisions = Some(graph.layers().map(|(_, dense)| dense.precision()).collect());
                Self { shape: graph.shape(), dp4a: 0, precisions, cost, words: graph.describe() }
            }
            Body::Networks(networks) => {
                let (network, dp4a) = (networks.integer, networks.integer.dp4a_count());
                let shape = Vec::from_iter(
                    [network.inputs()]
                        .into_iter()
                        .chain(network.layers().iter().map(|layer| layer.outputs())),
                );
                let widths = Vec::from_iter(shape.iter().map(usize::to_string)).join(" → ");
                Self {
                    shape,
                    dp4a,
                    precisions: None,
                    cost,
                    words: format!("a {widths} INT8 network of {dp4a} dp4a"),
                }
            }
        }
    }

    /// The cost beside the source's, in a sentence.
    pub fn cost_in_words(&self) -> Option<String> {
        let Costs { header: Cost { thread, warp }, source } = self.cost?;
        Some(format!(
            "by estimate a row takes a GPU {thread:.0} instructions in one thread and {warp:.0} warp-wide, where the model in \
             plain fp32 takes {source:.0}"
        ))
    }

    /// The precisions of a graph's layers, as a clause.
    pub(crate) fn layers_in_words(&self) -> String {
        let names = Vec::from_iter(self.precisions.iter().flatten().map(Precision::to_string));
        if names.is_empty() {
            String::new()
        } else {
            format!(", and then its layers were put in {}", names.join(", "))
        }
    }

    pub(crate) fn stages(&self) -> StageNames {
        if self.precisions.is_some() { OF_A_GRAPH } else { OF_TRAINING }
    }
}
