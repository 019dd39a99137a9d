//! What every kind of surrogate provides, so that no job has to ask which one it has.
//!
//! A new kind is a folder with implementations of [`Kind`] and [`Task`], and a line in
//! [`from_source`](crate::from_source).

use std::any::Any;
use std::fmt::Debug;

use gainsmith_files::{Result, sha256};
use gainsmith_quantize::Examples;
use serde_json::Value;

use crate::inputs::Inputs;
use crate::table::Column;
use crate::{ModelCard, Networks};

/// What a model gives for some inputs.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// Row after row of [`Kind::outputs`].
    pub values: Vec<f64>,
    /// Whether the values were computed as floats, and have no more digits.
    pub single: bool,
    /// The positions in a row of the values that are whole numbers.
    pub whole: &'static [usize],
    /// The header's status for each row, where the values alone do not tell the whole story.
    pub statuses: Option<Vec<&'static str>>,
}

/// A model file of some kind.
pub trait Kind: Any + Debug + Send + Sync {
    /// What the model is of, as in "a model of the gain".
    fn subject(&self) -> &'static str;

    /// The name of the model's encoding, and the numbers that its file holds for it.
    fn encoding(&self) -> (&'static str, Value);

    /// The network at each stage of training.
    fn networks(&self) -> Networks<'_>;

    /// The record of how the model was made.
    fn card(&self) -> &ModelCard;

    /// The bytes of the file.
    fn bytes(&self) -> &[u8];

    /// The file as this release writes it, with fingerprints in place of any rows that an older one holds.
    fn rewritten(&self) -> Result<Vec<u8>>;

    /// What `sha256sum` prints for the file.
    fn sha256(&self) -> String {
        sha256(self.bytes())
    }

    /// The inputs and the targets of a model that reads a table. `None` if it reads updates.
    fn columns(&self) -> Option<[&[Column]; 2]>;

    /// The values that the first target may have, if it is a label. A second is then the rows' weight.
    fn classes(&self) -> &[i32] {
        &[]
    }

    /// The names of the model's outputs.
    fn outputs(&self) -> Vec<String>;

    /// The codes of those inputs that the network takes.
    fn encode(&self, inputs: Inputs) -> Vec<u8>;

    /// What the model's header gives for these inputs.
    fn predict(&self, inputs: Inputs) -> Predictions;

    /// How the model's header is written.
    fn template(&self) -> Template;

    /// How the model's header is called to verify or time it.
    fn harness(&self) -> Box<dyn Harness + '_>;
}

impl dyn Kind {
    /// The model as the concrete type `K`, if it is of that kind.
    pub fn downcast<K: Kind>(&self) -> Option<&K> {
        (self as &dyn Any).downcast_ref()
    }
}

/// An encoding that has been fitted to some data.
pub trait Task {
    /// What a network for this encoding must learn.
    fn examples(&self) -> &dyn Examples;

    /// Makes the model of a trained network.
    fn model(&self, networks: Networks, card: ModelCard) -> Result<Box<dyn Kind>>;
}

/// The part of a header that depends on the model's kind.
pub struct Template {
    /// The namespace, unless the user chooses another.
    pub default_name: &'static str,
    /// The public functions.
    pub offers: &'static str,
    /// The templates. The first extends `frame.cuh`, and includes the others by these names.
    pub files: &'static [(&'static str, &'static str)],
    /// The values that the templates are filled with.
    pub values: Value,
}

/// The part of the harness that depends on the model's kind. A case is the input of one call, laid out for C++.
pub trait Harness: Sync {
    /// The header's public function.
    fn function(&self) -> &'static str;

    /// The C++ that calls the function on a case.
    fn source(&self) -> String;

    /// The bytes of a case, and of its answer.
    fn sizes(&self) -> [usize; 2];

    /// The cases of these inputs. A row of a table is a case as it stands.
    fn cases(&self, inputs: Inputs) -> Vec<u8> {
        bytemuck::cast_slice(inputs.values()).into()
    }

    /// Cases that data seldom hold: random ones, invalid ones, and both sides of every limit.
    fn probes(&self) -> Vec<u8>;

    /// Compares a header's answer with the model's.
    fn judge(&self, case: &[u8], answer: &[u8]) -> Outcome;

    /// Rows of inputs, and the words that `standalone/networks.hpp` must make of them. Both are empty if no chain runs
    /// this kind.
    fn questions(&self) -> (Vec<f32>, Vec<u32>) {
        Default::default()
    }

    /// The CUDA that times the function, and each of its kernels with the rounds that make a
    /// launch last some tens of milliseconds.
    fn benchmarks(&self) -> (String, &'static [(&'static str, i32)]);

    /// The named passes over the inputs by which the Rust model is timed.
    fn passes<'a>(&'a self, inputs: Inputs<'a>) -> Vec<Pass<'a>>;
}

/// A named pass of the Rust model over some inputs.
pub(crate) type Pass<'a> = (&'static str, Box<dyn FnMut() + 'a>);

/// The comparison of one case.
pub struct Outcome {
    /// Whether the header's answer is the model's.
    pub agrees: bool,
    /// The answer's mean squared error, if there is a closed form to measure it by.
    pub mean_square: Option<f64>,
}

/// A share as a header's comments give it.
pub(crate) fn percent(share: f64) -> String {
    format!("{:.3}%", 100.0 * share)
}
