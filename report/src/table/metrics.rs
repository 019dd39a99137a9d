//! The errors of a table's model on rows of inputs and targets.

use gainsmith_surrogate::Spread;
use gainsmith_surrogate::table::Column;
use serde::Serialize;

use super::budget::Budget;
use super::pulls::Pulls;
use crate::statistics::{Quantiles, Stages};

/// A model's figures on the rows that it never trained on.
#[derive(Serialize)]
pub(super) struct Metrics {
    /// The number of evaluated rows.
    pub rows: usize,
    /// The number of rows that were left out because the model was trained or validated on them.
    pub seen_rows: usize,
    /// The number of evaluated rows that repeat an earlier one.
    pub repeated_rows: usize,
    /// The number of different rows that would tell as much as the evaluated ones.
    pub effective_rows: usize,
    /// Whether the evaluated rows are sure to be new to the model. One of version 1 cannot tell a copy of its
    /// data, nor can one that was imported.
    pub unseen: bool,
    /// The number of bad rows that the readers were told to skip.
    pub skipped_rows: usize,
    /// The share of the evaluated rows outside the trained range. Their errors count like any other.
    pub outside: f64,
    /// The mean squared error over all outputs, in the table's units.
    pub mse: f64,
    /// The worst [`Output::rms`].
    pub rms: f64,
    pub outputs: Vec<Output>,
    /// The largest error among a row's outputs, as a share of the range.
    pub largest_error: Stages<Quantiles>,
    pub by_input: Vec<InputProfile>,
}

/// The errors of one output.
#[derive(Serialize)]
pub(super) struct Output {
    pub name: String,
    /// The target's largest value less its smallest in the training data; for a constant, its size.
    pub range: f64,
    /// The rms error as a share of the range.
    pub rms: f64,
    /// The rms error in the target's units.
    pub absolute_rms: f64,
    /// The largest error in the target's units.
    pub absolute_error: f64,
    /// Where the error comes from, on up to 8,192 of the rows. A baseline has none.
    pub budget: Option<Budget>,
    /// How well σ describes the errors, if the output has one that is not zero.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pulls: Option<Pulls>,
    pub rms_by_stage: Stages<f64>,
    /// For a logarithmic target, the rms error of its logarithm as a share of the logarithm's range.
    pub log_rms: Option<f64>,
    /// The largest error as a share of the range.
    pub error: f64,
    /// The rms error over that of always giving the target's mean, on the scale on which the network works.
    pub over_mean: Option<f64>,
    /// How the target is spread in the training data or, if the model does not know, in the evaluated rows.
    pub spread: Option<Spread>,
    #[serde(skip)]
    pub column: Column,
}

/// The error along one input.
#[derive(Serialize)]
pub(super) struct InputProfile {
    pub name: String,
    /// Whether the bins are even in the input's logarithm.
    pub logarithmic: bool,
    /// The bins of the trained range. Rows outside it join the ends.
    pub bins: Vec<InputBin>,
}

/// The rows in one bin of an input.
#[derive(Serialize)]
pub(super) struct InputBin {
    pub range: [f64; 2],
    pub rows: usize,
    /// The rms error over all outputs, each as a share of its range.
    pub rms: f64,
}
