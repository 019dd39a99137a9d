//! The model that another was made from, whose answers stand for the targets or the label that a table lacks.

use gainsmith_graph::Graph;
use gainsmith_surrogate::{Kind, Stage};

use crate::{Error, Result};

/// The source of a model, which reads the first of its inputs.
#[derive(Clone, Copy)]
pub(crate) struct SourceModel<'a> {
    graph: &'a Graph,
    model: &'a dyn Kind,
}

impl<'a> SourceModel<'a> {
    /// Fails with the cause unless the graph has the model's inputs and outputs.
    pub fn new(graph: &'a Graph, model: &'a dyn Kind) -> std::result::Result<Self, String> {
        let shape = |graph: &Graph| [graph.inputs(), graph.outputs().len()];
        match model.graph(Stage::Final).as_ref().map(shape) {
            Some(wanted) if wanted == shape(graph) => Ok(Self { graph, model }),
            Some([inputs, outputs]) => {
                Err(format!("it is {}, and the model has {inputs} and {outputs}", graph.describe()))
            }
            None if !model.components().is_empty() => {
                Err("a model with uncertainties is judged by its targets alone".into())
            }
            None => Err(format!("a model of {} has no source", model.subject())),
        }
    }

    /// The source that a model keeps, if it was imported without targets or a label.
    pub fn standing_in(model: &'a dyn Kind) -> Result<Option<Self>> {
        let source = model.card().source.as_ref().filter(|_| model.card().source_stands_in);
        let damaged = |cause| {
            Error::unsuitable("the model", format!("the source that it keeps is damaged: {cause}"))
        };
        source.map(|graph| Self::new(graph, model)).transpose().map_err(damaged)
    }

    /// The model's inputs as floats, and the source's outputs for those, from whole rows of this width.
    pub fn evaluate(&self, rows: &[f64], width: usize) -> (Vec<f32>, Vec<f64>) {
        let first =
            |count: usize| rows.chunks(width).flat_map(move |row| &row[..count]).map(|&x| x as f32);
        let outputs =
            self.graph.reference(&Vec::from_iter(first(self.graph.inputs()).map(f64::from)));
        (first(self.model.inputs().len()).collect(), outputs)
    }

    /// Appends to each row of the model's inputs the source's outputs, or the class that it chooses.
    pub fn answer(&self, rows: &[f64]) -> Vec<f64> {
        let (width, mut answered) = (self.model.inputs().len(), Vec::new());
        for (row, answer) in
            rows.chunks(width).zip(self.evaluate(rows, width).1.chunks(self.graph.outputs().len()))
        {
            answered.extend(row);
            match self.model.classes() {
                [] => answered.extend(answer),
                classes => answered.push(classes[likeliest(answer)].into()),
            }
        }
        answered
    }
}

/// The position of the likeliest class. One probability is that of the second of two.
pub(crate) fn likeliest(probabilities: &[f64]) -> usize {
    match probabilities {
        [only] => usize::from(*only > 0.5),
        all => (0..all.len()).max_by(|&a, &b| all[a].total_cmp(&all[b])).unwrap_or(0),
    }
}
