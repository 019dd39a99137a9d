//! The random batches of training.

use gainsmith_quantize::{Batch, DMatrix, Examples, Objective};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub(crate) fn batch_rng(seed: u64, index: u64) -> ChaCha8Rng {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    rng.set_stream(index);
    rng
}

/// Rows that were encoded beforehand, and are drawn evenly.
pub(crate) struct EncodedRows {
    /// The number of codes in a row.
    pub inputs: usize,
    pub outputs: usize,
    pub objective: Objective,
    /// The number of Gaussians for each target, if the objective is the likelihood.
    pub components: Vec<usize>,
    pub training: Batch,
    pub validation: Batch,
}

impl Examples for EncodedRows {
    fn inputs(&self) -> usize {
        self.inputs
    }

    fn loss_terms(&self) -> DMatrix<f32> {
        DMatrix::identity(self.outputs, self.outputs)
    }

    fn draw(&self, seed: u64, index: u64, rows: usize) -> Batch {
        let Batch { codes, targets, weights } = &self.training;
        let (mut rng, count) = (batch_rng(seed, index), codes.len() / self.inputs);
        let drawn = Vec::from_iter((0..rows).map(|_| rng.random_range(0..count)));
        Batch {
            codes: gather(codes, self.inputs, &drawn),
            targets: gather(targets, targets.len() / count, &drawn),
            weights: gather(weights, weights.len() / count, &drawn),
        }
    }

    fn validation(&self) -> &Batch {
        &self.validation
    }

    fn objective(&self) -> Objective {
        self.objective
    }

    fn components(&self) -> &[usize] {
        &self.components
    }
}

/// A loop of nothing but copies lets their cache misses overlap.
fn gather<T: Copy>(all: &[T], width: usize, rows: &[usize]) -> Vec<T> {
    Vec::from_iter(rows.iter().map(|row| &all[row * width..][..width])).concat()
}
