//! Reads a model that another library saved, as the function that it computes there.
//!
//! Every reader makes a [`Graph`](gainsmith_graph::Graph) in the user's own units. A plain perceptron is also a
//! [`Network`], which can be trained further. No code of a file's ever runs.

mod activation;
mod forests;
mod network;
mod onnx;
mod perceptron;
mod pieces;
mod pytorch;
mod reading;
mod rivals;
mod stated;

use gainsmith_files::arrays::Archive;
use gainsmith_files::{Error, Foreign, Result, Source};

pub use activation::Activation;
pub use network::{Head, Network};
use reading::RECORDED;
pub use reading::{Reading, Wiring};
pub use rivals::Rival;
pub use stated::Activations;

const READABLE: &str = "neither ONNX, nor safetensors, nor a file of `torch.save` from PyTorch 1.6 or later, nor a forest as \
                        XGBoost's JSON or LightGBM's text";

/// Reads a model of any library. `key` chooses among several state dicts, or among a graph's outputs. `activations` are
/// for a file that does not record its own.
pub fn read(
    source: Source,
    key: Option<&str>,
    activations: Option<&Activations>,
) -> Result<Reading> {
    let refuse = |cause: &str| Err(Error::new(source.path(), cause));
    match source.foreign() {
        _ if Archive::is(&source) || source.is_tensor_file() => {
            pytorch::read(source, key, activations)
        }
        _ if source.is_blank() => refuse("is empty"),
        Some(Foreign::Onnx) if activations.is_some() => refuse(RECORDED),
        Some(Foreign::Onnx) => onnx::read(source, key),
        Some(foreign) => refuse(&format!("is {foreign}, and {READABLE}")),
        None => forests::read(source, key.is_some() || activations.is_some()),
    }
}
