//! Reads a perceptron that another library saved, as the function that it computes there.
//!
//! A reader turns a file into steps: linear layers, scalings and activations. Those fold into a [`Network`], which
//! works in double precision and in the user's own units. No code of a file's ever runs.

mod activation;
mod network;
mod onnx;
mod pieces;
pub mod pytorch;
mod stated;

pub use activation::Activation;
use gainsmith_files::{Error, Foreign, Result, Source};
pub use network::{Head, Network};
pub use stated::Activations;

/// A network, and what its file said or left unsaid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// With any normalisation folded in.
    pub network: Network,
    /// What was taken from the file, in sentences for the user.
    pub notes: Vec<String>,
    /// The names of the linear layers, in the order taken.
    pub layers: Vec<String>,
    /// The vectors of a checkpoint by which the inputs and the outputs are normalised.
    pub normalised_by: [Vec<String>; 2],
    /// What was passed over although the network might use it.
    pub unused: Vec<String>,
    /// What the file does not record, and had to be assumed.
    pub assumptions: Vec<String>,
    /// Whether the activations are among that.
    pub assumes_relu: bool,
    /// The inputs' names, if the file has one for each.
    pub inputs: Vec<String>,
    /// A classifier's classes, if the file has them and they are whole numbers in rising order.
    pub classes: Vec<i32>,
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
