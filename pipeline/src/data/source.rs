//! The network that a model was imported from, whose answers stand for the targets or the label that a table lacks.

use gainsmith_import::Network;
use gainsmith_surrogate::{Inputs, Kind};
use serde::Deserialize;

use crate::{Error, Result};

/// The network that a model keeps if it was imported without targets or a label.
#[derive(Clone)]
pub(crate) struct SourceNetwork {
    network: Network,
    classes: Vec<i32>,
}

impl SourceNetwork {
    /// Reads the network from the model card, if that has one.
    pub fn of(model: &dyn Kind) -> Result<Option<Self>> {
        let (Some([inputs, targets]), false) = (model.columns(), model.card().source.is_null())
        else {
            return Ok(None);
        };
        let damaged = |cause: String| {
            Error::unsuitable("the model", format!("the network that it keeps is damaged: {cause}"))
        };
        let network =
            Network::deserialize(&model.card().source).map_err(|why| damaged(why.to_string()))?;
        let classes = model.classes().to_vec();
        let shape = match network.head() {
            Some(_) => [network.inputs(), 1, network.outputs().max(2)],
            None => [network.inputs(), network.outputs(), 0],
        };
        if shape != [inputs.len(), targets.len(), classes.len()] {
            let cause = format!("{} does not suit the model's columns", network.describe());
            return Err(damaged(cause));
        }
        Ok(Some(Self { network, classes }))
    }

    /// Appends to each row of inputs the network's outputs, or the class that it chooses.
    pub fn answer(&self, rows: &[f64]) -> Vec<f64> {
        let (outputs, mut answered) = (self.network.infer(rows), Vec::new());
        let answers = outputs.chunks(self.network.outputs());
        for (row, answer) in rows.chunks(self.network.inputs()).zip(answers) {
            answered.extend(row);
            match self.classes[..] {
                [] => answered.extend(answer),
                _ => answered.push(self.classes[likeliest(answer)].into()),
            }
        }
        answered
    }

    /// The differences between a classifier's probabilities and the network's, for each row of inputs and a label.
    pub fn errors(&self, model: &dyn Kind, rows: &[f64]) -> Vec<Vec<f64>> {
        let count = self.network.inputs();
        let inputs = Vec::from_iter(rows.chunks(count + 1).flat_map(|row| &row[..count]).copied());
        let floats = Vec::from_iter(inputs.iter().map(|&x| x as f32));
        let made = outputs_like_source(model, Inputs::Rows(&floats, count));
        let pairs = made.iter().zip(self.network.infer(&inputs));
        let errors = Vec::from_iter(pairs.map(|(predicted, truth)| predicted - truth));
        errors.chunks(self.network.outputs()).map(Vec::from).collect()
    }
}

/// The position of the likeliest class. One probability is that of the second of two.
pub(crate) fn likeliest(probabilities: &[f64]) -> usize {
    match probabilities {
        [only] => usize::from(*only > 0.5),
        all => (0..all.len()).max_by(|&a, &b| all[a].total_cmp(&all[b])).unwrap_or(0),
    }
}

/// A model's outputs in the layout of a [`Network`], row after row: a regression's values, the probability of the
/// second of two classes, or that of each class if there are more.
pub(crate) fn outputs_like_source(model: &dyn Kind, inputs: Inputs) -> Vec<f64> {
    let (made, width) = (model.predict(inputs).values, model.outputs().len());
    let signal = model.encoding().1["signal"].as_i64();
    let rows = made.chunks(width);
    match model.classes() {
        [] => made,
        &[first, _] if signal == Some(first.into()) => rows.map(|row| 1.0 - row[0]).collect(),
        [_, _] => rows.map(|row| row[0]).collect(),
        all => rows.flat_map(|row| &row[width - all.len()..]).copied().collect(),
    }
}
