//! The errors of a table's model on rows of inputs and targets.

use gainsmith_surrogate::Spread;
use gainsmith_surrogate::table::Column;
use serde::Serialize;
use serde_json::{Value, json};

use super::Budget;
use crate::{Quantiles, Stages};

/// A model's figures on the rows that it never trained on.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Metrics {
    /// The rows that were judged.
    pub rows: usize,
    /// Those that were left out because the model trained or was validated on them.
    pub seen_rows: usize,
    /// The judged rows that were found to repeat an earlier one.
    pub repeated_rows: usize,
    /// The number of different rows that would tell as much as those that were judged.
    pub effective_rows: usize,
    /// Whether the judged rows are sure to be new to the model. One of version 1 cannot tell a copy of its
    /// data, nor can one that was imported.
    pub unseen: bool,
    /// The bad rows that the readers were told to skip.
    pub skipped_rows: usize,
    /// The share of judged rows outside the trained range. Their errors count like any other.
    pub outside: f64,
    /// The mean squared error over all outputs, in the table's units.
    pub mse: f64,
    /// The worst [`Output::rms`].
    pub rms: f64,
    /// For each target.
    pub outputs: Vec<Output>,
    /// The largest error among a row's outputs, as a share of the range, after each stage.
    pub(crate) largest_error: Stages<Quantiles>,
    /// Against each input.
    pub(crate) by_input: Vec<InputProfile>,
}

/// The errors of one output.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Output {
    /// The target's column.
    pub name: String,
    /// From its smallest to its largest value in the model's own data; for a constant, its size.
    pub range: f64,
    /// The rms error as a share of the range.
    pub rms: f64,
    /// The same in the target's own units.
    pub absolute_rms: f64,
    /// The largest error in them.
    pub(crate) absolute_error: f64,
    /// Where the error comes from, on up to 8,192 of the rows. A baseline has none.
    pub budget: Option<Budget>,
    /// The rms error as a share of the range after each stage of training.
    pub rms_by_stage: Stages<f64>,
    /// For a logarithmic target, the rms error of its logarithm as a share of that one's range.
    pub(crate) log_rms: Option<f64>,
    /// The largest error as a share of the range.
    pub error: f64,
    /// The rms error over that of always giving the target's mean, on the scale on which the network works.
    pub(crate) over_mean: Option<f64>,
    /// How the target is spread in the model's own data or, if it does not know, in these.
    pub spread: Option<Spread>,
    #[serde(skip)]
    pub(super) column: Column,
}

/// The error along one input.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct InputProfile {
    /// The input's column.
    pub name: String,
    /// Whether the bins are even in its logarithm.
    pub logarithmic: bool,
    /// Over the trained range. Rows outside it join the ends.
    pub bins: Vec<InputBin>,
}

/// The rows in one bin of an input.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct InputBin {
    /// The bin's edges.
    pub range: [f64; 2],
    /// Their number.
    pub rows: usize,
    /// Over all outputs, each as a share of its range.
    pub rms: f64,
}

impl Metrics {
    /// The headline figures, which a model's card carries.
    pub fn summary(&self) -> Value {
        let rms = Vec::from_iter(self.outputs.iter().map(|output| output.rms));
        let budget = Vec::from_iter(self.outputs.iter().flat_map(|output| &output.budget));
        json!({ "rows": self.rows, "rms": rms, "budget": budget })
    }
}
