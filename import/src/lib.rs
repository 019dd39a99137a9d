//! Reads a perceptron that another library saved, as the function that it computes there.
//!
//! A reader turns a file into steps: linear layers, scalings and activations. Those fold into a [`Network`], which
//! works in double precision and in the user's own units. No code of a file's ever runs.

mod activation;
mod network;
mod onnx;
mod pieces;
mod pytorch;
mod rivals;
mod stated;
mod stored;

pub use activation::Activation;
use gainsmith_files::{Error, Foreign, Result, Source};
pub use network::{Head, Network};
pub use rivals::Rival;
pub use stated::Activations;

/// A network, and what its file said or left unsaid.
#[derive(Clone, Debug)]
pub struct Reading {
    /// With any normalisation folded in.
    pub network: Network,
    /// What was taken from the file, in sentences for the user.
    pub notes: Vec<String>,
    /// The names of the linear layers, in the order taken.
    pub layers: Vec<String>,
    /// The vectors of a checkpoint by which the inputs and the outputs are normalised.
    pub normalised_by: [Vec<String>; 2],
    /// What was passed over although the network might use it, or taken on less than full evidence.
    pub doubts: Vec<String>,
    /// How much the file says of what happens between its layers.
    pub wiring: Wiring,
    /// The inputs' names, if the file has one for each.
    pub inputs: Vec<String>,
    /// Whether it reads them in another order than the one in which the file lists them.
    pub reorders_inputs: bool,
    /// The class of each output, if the file has them and they are whole numbers.
    pub classes: Vec<i32>,
}

/// What shows that a [`Reading`] is the user's function.
#[derive(Clone, Debug, PartialEq)]
pub enum Wiring {
    /// The file records every step, as a graph or a pickled `Sequential` does.
    Recorded,
    /// Its keys are those of a `Sequential`, and the user has stated the activations.
    Stated,
    /// Nothing does. Only data can confirm the reading.
    Guessed {
        /// What the file leaves open, as a sentence.
        gap: String,
        /// Whether stating the activations would be enough.
        lacks_only_activations: bool,
        /// Whether the activations are a guess too.
        assumes_relu: bool,
    },
}

impl Reading {
    /// Puts the outputs in the rising order of their classes. False if they were in it.
    pub fn sort_classes(&mut self) -> bool {
        if self.classes.is_sorted() {
            return false;
        }
        let mut order = Vec::from_iter(0..self.classes.len());
        order.sort_by_key(|&output| self.classes[output]);
        self.classes.sort_unstable();
        self.network.reorder_classes(&order);
        true
    }
}

/// Reads ONNX, a file of `torch.save`, or safetensors. `key` chooses among several state dicts, or among a graph's
/// outputs. `activations` are for a file that does not record its own.
pub fn read(
    source: Source,
    key: Option<&str>,
    activations: Option<&Activations>,
) -> Result<Reading> {
    match source.foreign() {
        Some(Foreign::Onnx) if activations.is_some() => Err(Error::new(source.path(), RECORDED)),
        Some(Foreign::Onnx) => onnx::read(source, key),
        _ => pytorch::read(source, key, activations),
    }
}

const RECORDED: &str = "it records its own activations, so none may be stated";
