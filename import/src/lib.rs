//! Reads a perceptron that another library saved, as the function that it computes there.
//!
//! A reader turns a file into steps: linear layers, scalings and activations. Those fold into a [`Network`], which
//! works in double precision and in the user's own units. No code of a file's ever runs.

mod activation;
mod network;
mod onnx;
mod pieces;
mod pytorch;
mod reading;
mod rivals;
mod stated;
mod stored;

use gainsmith_files::{Error, Foreign, Result, Source};

pub use activation::Activation;
pub use network::{Head, Network};
use reading::RECORDED;
pub use reading::{Reading, Wiring};
pub use rivals::Rival;
pub use stated::Activations;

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
