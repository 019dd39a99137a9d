//! Any small regression: an INT8 network between the scaled columns of a table. The C++ twin is
//! `table.cuh`.

mod bypass;
mod choice;
mod distribution;
mod file;
mod harness;
mod kind;
mod mixture;
mod problem;
mod scaling;

use gainsmith_quantize::IntNetwork;

pub use self::choice::ComponentChoice;
pub use self::distribution::Mixtures;
pub use self::file::TableFile;
pub use self::mixture::{Component, ONE_SIGMA};
pub use self::problem::TableProblem;
pub use self::scaling::Scaling;
pub use crate::column::{Column, Standardisation, Status, random_rows};

/// What the header of a table's model computes.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    scaling: Scaling,
    network: IntNetwork,
}

impl Function {
    /// Gives `None` unless the network has the inputs and outputs that the scaling needs.
    fn new(scaling: Scaling, network: IntNetwork) -> Option<Self> {
        let is_valid = scaling.is_valid_for(network.inputs(), network.outputs());
        is_valid.then_some(Self { scaling, network })
    }

    /// The scaling, with the columns and their trained ranges.
    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// The outputs for one row of inputs, as the header's `infer` gives them.
    ///
    /// # Panics
    /// If the slices are not as long as the model has inputs and [outputs](Scaling::output_names).
    pub fn infer(&self, inputs: &[f32], outputs: &mut [f32]) -> Status {
        assert_eq!(inputs.len(), self.scaling.inputs().len());
        let (found, statuses) = self.infer_rows(inputs);
        outputs.copy_from_slice(&found);
        statuses[0]
    }

    /// The outputs and the status of each whole row of inputs.
    pub fn infer_rows(&self, rows: &[f32]) -> (Vec<f32>, Vec<Status>) {
        let (codes, statuses) = self.scaling.encode_rows(rows);
        let mut outputs = self.scaling.decode_rows(rows, self.network.infer_rows(&codes));
        Status::clear_invalid(&statuses, &mut outputs);
        (outputs, statuses)
    }
}
