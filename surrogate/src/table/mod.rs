//! Any small regression: an INT8 network between the scaled columns of a table. The C++ twin is
//! `table.cuh`.

mod bypass;
mod examples;
mod file;
mod harness;
mod kind;
mod scaling;

pub use examples::TableExamples;
pub use file::TableFile;
use gainsmith_quantize::IntNetwork;
pub use kind::TableProblem;
pub use scaling::{Scaling, Standardisation};

pub use crate::column::{Column, random_rows};

/// Where a row of inputs lies. The numbers are those of the header's `status`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Every input is inside the trained range.
    Inside = 0,
    /// One is not, and the outputs are those of the nearest point that is.
    Outside = 1,
    /// One is NaN or infinite, and the outputs are zero.
    Invalid = 2,
}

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

impl Status {
    pub(crate) fn of(columns: &[Column], inputs: &[f32]) -> Self {
        match inputs.iter().all(|x| x.is_finite()) {
            true if columns.iter().zip(inputs).all(|(column, &x)| column.hold(x) == x) => {
                Self::Inside
            }
            true => Self::Outside,
            false => Self::Invalid,
        }
    }

    /// As the header spells it.
    pub fn name(self) -> &'static str {
        ["inside", "outside", "invalid"][self as usize]
    }
}
