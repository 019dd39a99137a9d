//! What a network learns from, and the record of its learning.

use nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

/// Rows of inputs, targets and loss weights, each stored row after row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The input codes.
    pub codes: Vec<u8>,
    /// The outputs wanted.
    pub targets: Vec<f32>,
    /// A weight for each term of the loss.
    pub weights: Vec<f32>,
}

/// What training minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Objective {
    /// The weighted squares that [`Examples`] describes.
    Squares,
    /// The first output is the log-odds of a target of ±1. Any others are those of several classes, whose
    /// targets are one-hot. A row has a weight for each of the two. Labels are noisy, so training keeps the
    /// network that does best on the validation rows.
    CrossEntropy,
    /// The targets are another classifier's probabilities, and the loss is the Kullback–Leibler divergence from them.
    /// One output is a log-odds, and several go through a softmax. A row has one weight.
    Divergence,
    /// The outputs are a mixture of Gaussians for each target, with [`Examples::components`], and the loss is
    /// [their negative log-likelihood](crate::mixture_loss). A row has a weight for each target.
    Likelihood,
}

/// What a network learns. In a regression a row's loss is Σₖ wₖ (e · dₖ)², with e the error of the outputs, w the
/// row's weights and dₖ the columns of [`Self::loss_terms`].
pub trait Examples: Sync {
    /// The number of codes in a row.
    fn inputs(&self) -> usize;

    /// A matrix with a row for each output and a column for each term. The identity weighs each output alone.
    fn loss_terms(&self) -> DMatrix<f32>;

    /// Draws training rows. The same `seed` and `index` always give the same batch.
    fn draw(&self, seed: u64, index: u64, rows: usize) -> Batch;

    /// Rows that training never sees.
    fn validation(&self) -> &Batch;

    /// What training minimises. Unless it is the squares, [`Self::loss_terms`] only tells the number of outputs.
    fn objective(&self) -> Objective {
        Objective::Squares
    }

    /// The number of Gaussians for each target, if the objective is the likelihood.
    fn components(&self) -> &[usize] {
        &[]
    }
}

/// The mean loss at one point of training.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossPoint {
    /// The steps done, over both stages.
    pub step: u64,
    /// Whether this is the integer network, in quantisation-aware training.
    pub quantized: bool,
    /// The loss on the batches since the previous point.
    pub training: f64,
    /// The loss on the validation rows.
    pub validation: f64,
}
