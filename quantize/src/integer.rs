//! The integer network. [`IntNetwork::accumulate`] defines its result.

use crate::cpu::Engine;
use crate::layer::{IntLayer, requantize};
use crate::{Error, InstructionSet, MAX_WIDTH, check_chain};

/// A network whose accumulators cannot overflow, whatever it is given.
#[derive(Clone, Debug, PartialEq)]
pub struct IntNetwork {
    layers: Vec<IntLayer>,
    scales: Vec<f32>,
    engine: Engine,
}

impl IntNetwork {
    /// Checks the shapes and proves the accumulators safe. Each output is its accumulator times
    /// its entry in `scales`.
    pub fn new(layers: Vec<IntLayer>, scales: Vec<f32>) -> Result<Self, Error> {
        check_chain(layers.iter().map(|layer| (layer.inputs(), layer.outputs())))?;
        let last = layers.len() - 1;
        for (index, layer) in layers.iter().enumerate() {
            let scaled = if index == last {
                layer.shifts.is_empty() && scales.len() == layer.outputs()
            } else {
                layer.shifts.len() == layer.outputs()
                    && layer.shifts.iter().all(|&shift| shift < 32)
            };
            if !scaled || layer.weights.len() != layer.inputs() * layer.outputs() {
                return Err(Error::Shape(index));
            }
            if layer.accumulator_bound() > i32::MAX as u64 {
                return Err(Error::Overflow(index));
            }
        }
        if scales.iter().any(|scale| !scale.is_finite()) {
            return Err(Error::NotFinite(last));
        }
        Ok(Self { layers, scales, engine: Engine::default() })
    }

    /// The same network on these instructions instead of [the best](InstructionSet::best), or
    /// `None` if this CPU lacks them.
    pub fn with_instructions(&self, set: InstructionSet) -> Option<Self> {
        Some(Self { engine: Engine::new(set)?, ..self.clone() })
    }

    /// The hidden layers, then the output layer.
    pub fn layers(&self) -> &[IntLayer] {
        &self.layers
    }

    /// What one unit of each output's accumulator is worth.
    pub fn scales(&self) -> &[f32] {
        &self.scales
    }

    /// The number of codes that the network reads.
    pub fn inputs(&self) -> usize {
        self.layers[0].inputs()
    }

    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.scales.len()
    }

    /// The network's cost on a GPU, in instructions of four products each.
    pub fn dp4a_count(&self) -> usize {
        self.layers.iter().map(|layer| layer.inputs().div_ceil(4) * layer.outputs()).sum()
    }

    /// The accumulators of the output layer. Every other implementation of the network must
    /// equal this function bit for bit.
    ///
    /// # Panics
    /// If the slices are not [`Self::inputs`] and [`Self::outputs`] long.
    pub fn accumulate(&self, codes: &[u8], accumulators: &mut [i32]) {
        assert_eq!((codes.len(), accumulators.len()), (self.inputs(), self.outputs()));
        let (mut current, mut next) = (&mut [0; MAX_WIDTH], &mut [0; MAX_WIDTH]);
        current[..codes.len()].copy_from_slice(codes);
        let (hidden, output) = self.layers.split_at(self.layers.len() - 1);
        for layer in hidden {
            for ((code, sum), &shift) in next.iter_mut().zip(layer.sums(current)).zip(&layer.shifts)
            {
                *code = requantize(sum, shift);
            }
            std::mem::swap(&mut current, &mut next);
        }
        for (accumulator, sum) in accumulators.iter_mut().zip(output[0].sums(current)) {
            *accumulator = sum;
        }
    }

    /// The accumulators times their scales, in f32, on the CPU's vector units.
    ///
    /// # Panics
    /// If the slices are not [`Self::inputs`] and [`Self::outputs`] long.
    pub fn infer(&self, codes: &[u8], outputs: &mut [f32]) {
        assert_eq!((codes.len(), outputs.len()), (self.inputs(), self.outputs()));
        self.engine.infer(&self.layers, &self.scales, codes, outputs);
    }

    /// [`Self::infer`] for many rows, row after row, on this thread. It is faster than a call for
    /// each.
    ///
    /// # Panics
    /// If the slices do not hold the same number of whole rows.
    pub fn infer_batch(&self, codes: &[u8], outputs: &mut [f32]) {
        let rows = codes.len() / self.inputs();
        assert_eq!((codes.len(), outputs.len()), (rows * self.inputs(), rows * self.outputs()));
        self.engine.infer(&self.layers, &self.scales, codes, outputs);
    }

    /// [`Self::infer_batch`] into a new array.
    pub fn infer_rows(&self, codes: &[u8]) -> Vec<f32> {
        let mut outputs = vec![0.0; codes.len() / self.inputs() * self.outputs()];
        self.infer_batch(codes, &mut outputs);
        outputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn network(output_bias: i32) -> Result<IntNetwork, Error> {
        let hidden = IntLayer {
            weights: vec![3, -1, -128, 0, 127, 127],
            biases: vec![2, 5, 0],
            shifts: vec![2, 0, 1],
        };
        let output =
            IntLayer { weights: vec![1, 100, -1], biases: vec![output_bias], shifts: vec![] };
        IntNetwork::new(vec![hidden, output], vec![0.5])
    }

    #[test]
    fn a_network_worked_by_hand() {
        // Hidden: (2 + 600 − 11) >> 2 = 147; 5 − 25600 clamps to 0; 26797 >> 1 clamps to 255.
        let mut output = [0.0];
        network(10).unwrap().infer(&[200, 11], &mut output);
        assert_eq!(output, [0.5 * (10.0 + 147.0 - 255.0)]);
    }

    #[test]
    fn the_shift_rounds_down_and_the_clamp_saturates() {
        let codes = [i32::MIN, -1, 0, 3, 4, 1019, 1020, i32::MAX].map(|sum| requantize(sum, 2));
        assert_eq!(codes, [0, 0, 0, 0, 1, 254, 255, 255]);
    }

    #[test]
    fn a_network_that_could_overflow_cannot_be_made() {
        let largest = i32::MAX - 255 * 102;
        assert!(network(largest).is_ok());
        assert_eq!(network(largest + 1), Err(Error::Overflow(1)));
        assert_eq!(network(i32::MIN), Err(Error::Overflow(1)));
    }

    #[test]
    fn layers_must_fit_each_other() {
        let mut layers = network(0).unwrap().layers;
        layers[1].weights.pop();
        assert_eq!(IntNetwork::new(layers, vec![1.0]), Err(Error::Shape(1)));
        assert_eq!(IntNetwork::new(vec![], vec![]), Err(Error::Depth(0)));
    }
}
