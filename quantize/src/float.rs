//! The network in f32.

use nalgebra::DMatrix;

use crate::{Error, check_chain};

/// The float network reads a code c as the number c / 128, and calibration puts its hidden
/// activations on the same scale.
pub const CODES_PER_UNIT: f32 = 128.0;

/// A multilayer perceptron with a ReLU after every layer but the last.
#[derive(Clone, Debug, PartialEq)]
pub struct FloatNetwork {
    layers: Vec<DMatrix<f32>>,
}

impl FloatNetwork {
    /// Checks the shapes and the numbers. Each layer has a column for each neuron: its weights, then its bias in the
    /// last row.
    pub fn new(layers: Vec<DMatrix<f32>>) -> Result<Self, Error> {
        check_chain(layers.iter().map(|layer| (layer.nrows().saturating_sub(1), layer.ncols())))?;
        let is_finite = |layer: &DMatrix<f32>| layer.as_slice().iter().all(|x| x.is_finite());
        match layers.iter().position(|layer| !is_finite(layer)) {
            Some(index) => Err(Error::NotFinite(index)),
            None => Ok(Self { layers }),
        }
    }

    /// The layers, as [`Self::new`] takes them.
    pub fn layers(&self) -> &[DMatrix<f32>] {
        &self.layers
    }

    /// The number of codes that the network reads.
    pub fn inputs(&self) -> usize {
        self.layers[0].nrows() - 1
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].ncols()
    }

    /// The outputs for whole rows of codes, row after row.
    pub fn infer(&self, codes: &[u8]) -> Vec<f32> {
        self.trace(codes, f32::INFINITY).pop().map_or_else(Vec::new, |outputs| outputs.data.into())
    }

    /// The input, each hidden layer's activations up to `ceiling`, and the output, with a column
    /// for each row of codes.
    pub(crate) fn trace(&self, codes: &[u8], ceiling: f32) -> Vec<DMatrix<f32>> {
        let values = codes.iter().map(|&code| f32::from(code) / CODES_PER_UNIT);
        let mut trace =
            vec![DMatrix::from_iterator(self.inputs(), codes.len() / self.inputs(), values)];
        for (index, layer) in self.layers.iter().enumerate() {
            let inputs = layer.nrows() - 1;
            let mut sums = layer.rows(0, inputs).transpose() * &trace[index];
            let bias = layer.row(inputs).transpose();
            sums.column_iter_mut().for_each(|mut column| column += &bias);
            if index + 1 < self.layers.len() {
                sums.apply(|sum| *sum = sum.clamp(0.0, ceiling));
            }
            trace.push(sums);
        }
        trace
    }

    /// Multiplies each activation of a hidden layer by a positive factor, and undoes that in the
    /// next layer. ReLU commutes with it, so the function stays the same.
    pub(crate) fn rescale(&mut self, layer: usize, factors: impl Iterator<Item = f32>) {
        for (neuron, factor) in factors.enumerate() {
            self.layers[layer].column_mut(neuron).scale_mut(factor);
            self.layers[layer + 1].row_mut(neuron).unscale_mut(factor);
        }
    }
}
