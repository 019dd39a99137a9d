//! Small ReLU networks in float and in INT8, and the way from one to the other.
//!
//! Every network here reads unsigned 8-bit codes. What the codes and the outputs mean is the
//! business of an encoding around it.
//!
//! ```
//! use gainsmith_quantize::{DMatrix, FloatNetwork, calibrate};
//!
//! // One hidden neuron, relu(x − 0.5), then an output of twice that.
//! let layers = vec![DMatrix::from_vec(2, 1, vec![1.0, -0.5]), DMatrix::from_vec(2, 1, vec![2.0, 0.0])];
//! let float = FloatNetwork::new(layers)?;
//! let codes: Vec<u8> = (0..=255).collect();
//! let (scaled, quantizer) = calibrate(&float, &codes);
//! let integer = quantizer.quantize(&scaled)?;
//!
//! let mut output = [0.0];
//! integer.infer(&[192], &mut output); // x = 192/128
//! assert!((output[0] - 2.0).abs() < 0.02);
//! # Ok::<(), gainsmith_quantize::Error>(())
//! ```

mod calibration;
mod cpu;
mod examples;
mod float;
mod integer;
mod layer;
mod likelihood;
mod rounding;
mod store;

pub use nalgebra::DMatrix;

pub use calibration::calibrate;
pub use cpu::InstructionSet;
pub use examples::{Batch, Examples, LossPoint, Objective};
pub use float::{CODES_PER_UNIT, FloatNetwork};
pub use integer::IntNetwork;
pub use layer::{IntLayer, requantize};
pub use likelihood::{
    MAX_COMPONENTS, MAX_LOG_WIDTH, first_mixture, mixture_divergence, mixture_loss, mixture_outputs,
};
pub use rounding::{Quantizer, round_weights};

/// The most inputs or neurons that a layer may have.
pub const MAX_WIDTH: usize = 512;
/// The most layers that a network may have, its output layer included.
pub const MAX_LAYERS: usize = 9;

/// Why a set of numbers is not a network.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Too few or too many layers.
    #[error("a network has 2 to {MAX_LAYERS} layers, not {0}")]
    Depth(usize),
    /// The layer of this index is empty, too wide, or does not fit the one before.
    #[error("layer {0} must be 1 to {MAX_WIDTH} wide and fit the layer before it")]
    Shape(usize),
    /// The layer of this index holds NaN or an infinity.
    #[error("layer {0} holds a number that is not finite")]
    NotFinite(usize),
    /// Some input would overflow an accumulator of the layer of this index.
    #[error("an accumulator of layer {0} can overflow 32 bits")]
    Overflow(usize),
}

/// Checks that layers of these (inputs, outputs) form a chain within the limits.
fn check_chain(shapes: impl ExactSizeIterator<Item = (usize, usize)>) -> Result<(), Error> {
    if !(2..=MAX_LAYERS).contains(&shapes.len()) {
        return Err(Error::Depth(shapes.len()));
    }
    let mut previous = None;
    for (index, (inputs, outputs)) in shapes.enumerate() {
        let sized = [inputs, outputs].iter().all(|width| (1..=MAX_WIDTH).contains(width));
        if !sized || previous.is_some_and(|width| width != inputs) {
            return Err(Error::Shape(index));
        }
        previous = Some(outputs);
    }
    Ok(())
}
