//! Any small regression: an INT8 network between the scaled columns of a table. The C++ twin is
//! `table.cuh`.

mod bypass;
mod examples;
mod file;
mod harness;
mod kind;
mod scaling;

use gainsmith_quantize::IntNetwork;

pub(crate) use self::examples::TableExamples;
pub use self::file::TableFile;
pub use self::kind::TableProblem;
pub use self::scaling::Scaling;
pub use crate::column::{Column, Standardisation, Status, random_rows};

/// What the header of a table's model computes.
#[derive(Clone, Debug, PartialEq)]
pub struct Function {
    scaling: Scaling,
    network: IntNetwork,
}

impl Function {
    /// `None` unless the network has the inputs and outputs that the scaling needs.
    pub fn new(scaling: Scaling, network: IntNetwork) -> Option<Self> {
        scaling
            .is_valid_for(network.inputs(), network.outputs())
            .then_some(Self { scaling, network })
    }

    /// With its columns and their trained ranges.
    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// The integer network.
    pub fn network(&self) -> &IntNetwork {
        &self.network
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
