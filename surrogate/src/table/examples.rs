//! Training rows for a table: its own rows, with every target weighed by its range.

use gainsmith_quantize::{Batch, DMatrix, Examples};

use super::Scaling;
use crate::batches::draw_rows;

/// The rows of a table, encoded for the trainer.
pub(crate) struct TableExamples {
    codes: usize,
    targets: usize,
    training: Batch,
    validation: Batch,
}

impl TableExamples {
    /// Each row holds the inputs and then the targets. `None` if either set is empty.
    pub fn new(scaling: &Scaling, training: &[&[f64]], validation: &[&[f64]]) -> Option<Self> {
        let targets = scaling.targets().len();
        let [training, validation] = [training, validation].map(|rows| {
            let mut batch = Batch::default();
            for row in rows {
                let inputs = &row[..scaling.inputs().len()];
                scaling.encode(&Vec::from_iter(inputs.iter().map(|&x| x as f32)), &mut batch.codes);
                batch.targets.extend(scaling.wanted(row));
            }
            // Outputs span 2, so the loss is the mean squared error in units of the range.
            batch.weights = vec![0.25 / targets as f32; batch.targets.len()];
            batch
        });
        let filled = !training.codes.is_empty() && !validation.codes.is_empty();
        filled.then_some(Self { codes: scaling.codes(), targets, training, validation })
    }
}

impl Examples for TableExamples {
    fn inputs(&self) -> usize {
        self.codes
    }

    fn loss_terms(&self) -> DMatrix<f32> {
        DMatrix::identity(self.targets, self.targets)
    }

    fn draw(&self, seed: u64, index: u64, rows: usize) -> Batch {
        draw_rows(&self.training, [self.codes, self.targets], seed, index, rows)
    }

    fn validation(&self) -> &Batch {
        &self.validation
    }
}
