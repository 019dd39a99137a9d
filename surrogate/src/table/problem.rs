//! What the network of a table must learn: its rows, with every target weighed by its range.

use gainsmith_files::Result;
use gainsmith_quantize::{Batch, Examples, Objective};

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
        let (inputs, outputs) = (scaling.codes(), scaling.targets().len());
        let [training, validation] = [training, validation].map(|rows| {
            let mut batch = Batch::default();
            for row in rows {
                let inputs = &row[..scaling.inputs().len()];
                scaling.encode(&Vec::from_iter(inputs.iter().map(|&x| x as f32)), &mut batch.codes);
                batch.targets.extend(scaling.wanted(row));
            }
            // Outputs span 2, so the loss is the mean squared error in units of the range.
            batch.weights = vec![0.25 / outputs as f32; batch.targets.len()];
            batch
        });
        let objective = Objective::Squares;
        let examples = EncodedRows { inputs, outputs, objective, training, validation };
        Some(Self { scaling, examples })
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
