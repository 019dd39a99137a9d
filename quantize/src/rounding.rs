//! Rounds weights to INT8 so that their errors cancel.
//!
//! The inputs of a layer are strongly correlated, so most of one weight's rounding error can be
//! made good by the weights that are still to be rounded, and the mean of the rest by the bias
//! (the method of GPTQ, Frantar et al. 2022).

use nalgebra::{DMatrix, DVector};

use crate::{CODES_PER_UNIT, Error, FloatNetwork, IntLayer, IntNetwork};

/// What is added to each input's variance, in codes². It keeps an input that rarely varies from taking
/// up large corrections.
const DAMPING: f64 = 4.0;
/// Accumulators stay below this, with room for rounding, so that f32 holds them exactly.
const EXACT_IN_F32: f32 = 0.99 * (1 << 24) as f32;
const MAX_SHIFT: f32 = 16.0;
/// The largest activation that a code can hold.
pub(crate) const CEILING: f32 = 255.0 / CODES_PER_UNIT;

/// What is known of each layer's inputs.
#[derive(Clone, Debug)]
pub struct Quantizer {
    layers: Vec<Feedback>,
}

#[derive(Clone, Debug)]
struct Feedback {
    /// The inputs from the largest variance to the smallest: the order of rounding.
    order: Vec<usize>,
    /// The mean code of each input, in the order of rounding.
    means: Vec<f32>,
    /// Column i: how much of the i-th error each later weight takes up.
    shares: DMatrix<f32>,
}

impl Quantizer {
    /// Measures the activations of a calibrated network on rows of codes.
    pub fn new(network: &FloatNetwork, codes: &[u8]) -> Self {
        let mut trace = network.trace(codes, CEILING);
        trace.pop();
        Self { layers: trace.into_iter().map(Feedback::new).collect() }
    }

    /// The integer form of the network that was measured, or of one close to it.
    ///
    /// A hidden neuron's scale is a power of two, so that requantising is a shift. That costs its
    /// weights up to one bit and its activations nothing, since calibration scales those freely.
    pub fn quantize(&self, network: &FloatNetwork) -> Result<IntNetwork, Error> {
        let (mut layers, mut scales) = (Vec::new(), Vec::new());
        for (index, (layer, feedback)) in network.layers().iter().zip(&self.layers).enumerate() {
            let inputs = layer.nrows() - 1;
            if inputs != feedback.order.len() {
                return Err(Error::Shape(index));
            }
            let factors = layer.as_slice().chunks(inputs + 1).map(largest_factor);
            let mut shifts = Vec::new();
            let factors: Vec<f32> = if index + 1 < network.layers().len() {
                shifts = factors.map(|factor| factor.log2().clamp(0.0, MAX_SHIFT) as u8).collect();
                shifts.iter().map(|&shift| (1_u32 << shift) as f32).collect()
            } else {
                let factors: Vec<f32> = factors.collect();
                scales = factors.iter().map(|factor| (factor * CODES_PER_UNIT).recip()).collect();
                factors
            };
            let (weights, mut biases) = feedback.round(layer, &factors);
            for (bias, shift) in biases.iter_mut().zip(&shifts) {
                *bias = bias.saturating_add((1 << shift) >> 1);
            }
            layers.push(IntLayer { weights, biases, shifts });
        }
        IntNetwork::new(layers, scales)
    }
}

/// Rounds one layer's weights, which have a column for each neuron and lie within ±127. `codes` has a column of inputs for
/// each of some rows. The biases make good what is left of the errors on average.
pub fn round_weights(weights: &DMatrix<f32>, codes: &DMatrix<u8>) -> IntLayer {
    let feedback = Feedback::new(codes.map(|code| f32::from(code) / CODES_PER_UNIT));
    let layer = weights.clone().insert_row(weights.nrows(), 0.0);
    let (weights, biases) = feedback.round(&layer, &vec![1.0; layer.ncols()]);
    IntLayer { weights, biases, shifts: Vec::new() }
}

/// The most by which a neuron's weights and bias can be multiplied before they are rounded.
fn largest_factor(neuron: &[f32]) -> f32 {
    let (weights, bias) = neuron.split_at(neuron.len() - 1);
    let add = |(peak, total): (f32, f32), w: &f32| (peak.max(w.abs()), total + w.abs());
    let (peak, total) = weights.iter().fold((0.0, 0.0), add);
    (127.0 / peak).min(EXACT_IN_F32 / (255.0 * total + CODES_PER_UNIT * bias[0].abs())).min(1e30)
}

impl Feedback {
    fn new(mut activations: DMatrix<f32>) -> Self {
        activations *= CODES_PER_UNIT;
        let (inputs, rows) = activations.shape();
        let means: DVector<f32> = activations.column_mean();
        activations.column_iter_mut().for_each(|mut column| column -= &means);
        let centred = activations.cast::<f64>();
        let covariance = &centred * centred.transpose() / rows.max(1) as f64;

        let mut order: Vec<usize> = (0..inputs).collect();
        order.sort_by(|&a, &b| covariance[(b, b)].total_cmp(&covariance[(a, a)]));
        let identity = DMatrix::identity(inputs, inputs);
        let ordered = covariance.select_rows(&order).select_columns(&order) + &identity * DAMPING;
        // The factors exist unless an activation is not finite. Then plain rounding does.
        let factor = ordered.cholesky().and_then(|factors| factors.inverse().cholesky());
        let factor = factor.map_or(identity, |factor| factor.unpack());
        let shares = DMatrix::from_fn(inputs, inputs, |later, i| {
            (factor[(later, i)] / factor[(i, i)]) as f32
        });
        Self { means: order.iter().map(|&input| means[input]).collect(), order, shares }
    }

    /// Rounds each neuron's weights and bias, times its factor. All neurons advance together, an
    /// input at a time, so that the inner loops run over neurons and vectorise.
    fn round(&self, layer: &DMatrix<f32>, factors: &[f32]) -> (Vec<i8>, Vec<i32>) {
        let (inputs, neurons) = (self.order.len(), factors.len());
        let scaled =
            |row: usize| (0..neurons).map(move |neuron| layer[(row, neuron)] * factors[neuron]);
        let mut pending: Vec<f32> = self.order.iter().flat_map(|&input| scaled(input)).collect();
        let mut biases: Vec<f32> = scaled(inputs).map(|bias| bias * CODES_PER_UNIT).collect();
        let mut weights = vec![0; inputs * neurons];
        for (turn, &input) in self.order.iter().enumerate() {
            let (errors, later) = pending[turn * neurons..].split_at_mut(neurons);
            for (neuron, (error, wanted)) in errors.iter_mut().zip(scaled(input)).enumerate() {
                let weight = ((*error + 0.5_f32.copysign(*error)) as i8).max(-127);
                weights[neuron * inputs + input] = weight;
                *error -= f32::from(weight);
                biases[neuron] += (wanted - f32::from(weight)) * self.means[turn];
            }
            let shares = self.shares.column(turn);
            for (row, share) in later.chunks_mut(neurons).zip(shares.iter().skip(turn + 1)) {
                row.iter_mut().zip(&*errors).for_each(|(weight, error)| *weight -= share * error);
            }
        }
        (weights, biases.iter().map(|bias| bias.round() as i32).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::calibrate;

    fn worst_error(network: &FloatNetwork) -> f32 {
        let codes: Vec<u8> = (0..=255).collect();
        let (scaled, quantizer) = calibrate(network, &codes);
        let integer = quantizer.quantize(&scaled).unwrap();
        let outputs = integer.infer_rows(&codes).into_iter().zip(network.infer(&codes));
        let errors = outputs.map(|(output, expected)| (output - expected).abs());
        errors.max_by(f32::total_cmp).unwrap()
    }

    #[test]
    fn zero_and_tiny_weights_keep_their_bias() {
        for weight in [0.0, 1e-7] {
            let layer = DMatrix::from_vec(2, 1, vec![weight, 5.0]);
            assert!(worst_error(&FloatNetwork::new(vec![layer.clone(), layer]).unwrap()) < 1e-5);
        }
    }

    #[test]
    fn errors_of_correlated_inputs_cancel() {
        // Sixteen copies of one input, each weighted 0.4: plain rounding would give zero.
        let activations = DMatrix::from_fn(16, 256, |_, code| code as f32 / CODES_PER_UNIT);
        let (weights, biases) = Feedback::new(activations)
            .round(&DMatrix::from_fn(17, 1, |i, _| if i < 16 { 0.4 } else { 0.0 }), &[1.0]);
        assert_eq!(weights.iter().sum::<i8>(), 6);
        assert_eq!(biases, [51], "the 0.4 that is left, at the mean code of 127.5");
    }
}
