//! Any small regression: an INT8 network between the scaled columns of a table. The C++ twin is
//! `table.cuh`.

mod bypass;
mod file;
mod harness;
mod kind;
mod problem;
mod scaling;

use gainsmith_quantize::IntNetwork;

pub use self::file::TableFile;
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
    /// If the slices are not as long as the model has inputs and targets.
    pub fn infer(&self, inputs: &[f32], outputs: &mut [f32]) -> Status {
        let mut codes = Vec::with_capacity(self.network.inputs());
        let status = self.scaling.encode(inputs, &mut codes);
        self.network.infer(&codes, outputs);
        self.scaling.decode_rows(inputs, outputs);
        if status == Status::Invalid {
            outputs.fill(0.0);
        }
        status
    }
}
