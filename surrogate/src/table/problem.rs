//! What the network of a table must learn: its rows, with every target weighed by its range, or their likelihood.

use gainsmith_files::Result;
use gainsmith_quantize::{Batch, Examples, Objective};
use rayon::prelude::*;

use super::{Scaling, TableFile};
use crate::batches::EncodedRows;
use crate::kind::Task;
use crate::{Kind, ModelCard, Networks};

/// A scaling that has been fitted to a table, and the rows that a network for it trains on.
pub struct TableProblem {
    scaling: Scaling,
    examples: EncodedRows,
}

impl TableProblem {
    /// Encodes rows that hold the inputs and then the targets. Gives `None` if either set is empty.
    pub fn new(scaling: Scaling, training: &[&[f64]], validation: &[&[f64]]) -> Option<Self> {
        if training.is_empty() || validation.is_empty() {
            return None;
        }
        Some(Self { examples: scaling.examples([training, validation]), scaling })
    }
}

impl Scaling {
    /// Encodes the rows that train and those that validate.
    pub(super) fn examples(&self, rows: [&[&[f64]]; 2]) -> EncodedRows {
        let share = (self.targets().len() as f32).recip();
        let (objective, weights) = if self.has_uncertainty() {
            // The likelihood of a constant has no maximum.
            let weights = self.units().map(|unit| if unit > 0.0 { share } else { 0.0 });
            (Objective::Likelihood, weights.collect())
        } else {
            // Outputs span 2, so the loss is the mean squared error in units of the range.
            (Objective::Squares, vec![0.25 * share; self.targets().len()])
        };
        let [training, validation] = rows.map(|rows| {
            let encode = |rows: &[&[f64]]| {
                let inputs = rows.iter().flat_map(|row| &row[..self.inputs().len()]);
                self.encode_rows(&Vec::from_iter(inputs.map(|&x| x as f32))).0
            };
            Batch {
                codes: rows.par_chunks(4096).map(encode).collect::<Vec<_>>().concat(),
                targets: rows.iter().flat_map(|row| self.wanted(row)).collect(),
                weights: weights.repeat(rows.len()),
            }
        });
        let (inputs, outputs) = (self.codes(), self.network_outputs());
        let components = self.components().to_vec();
        EncodedRows { inputs, outputs, objective, components, training, validation }
    }
}

impl Task for TableProblem {
    fn examples(&self) -> &dyn Examples {
        &self.examples
    }

    fn model(&self, networks: Networks, card: ModelCard) -> Result<Box<dyn Kind>> {
        Ok(Box::new(TableFile::new(self.scaling.clone(), networks, card)?))
    }
}
