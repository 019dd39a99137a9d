//! Shows in which layer a network loses its accuracy.

use gainsmith_quantize::{CODES_PER_UNIT, DMatrix, IntLayer, IntNetwork};
use gainsmith_surrogate::Networks;
use serde::Serialize;

use self::Activation::{Byte, Cut, Relu};

/// One layer of the integer model on some rows. Each error is an rms over all of the network's
/// outputs, as a share of their standard deviation on those rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LayerInspection {
    /// The number of the layer's inputs, then of its neurons.
    pub shape: [usize; 2],
    /// The layer's cost in dp4a instructions.
    pub dp4a: usize,
    /// The smallest and the largest factor on an accumulator: 2^−shift, or an output's scale.
    pub scales: [f64; 2],
    /// The largest accumulator that any input can give.
    pub accumulator_bound: u64,
    /// The share of the weights at ±127 or beyond.
    pub saturated_weights: f64,
    /// The share of the activations that are cut off at 255.
    pub saturated_activations: f64,
    /// The number of neurons that are zero on every row.
    pub dead_neurons: usize,
    /// The error if this layer's activations alone are rounded to whole codes.
    pub activation_error: f64,
    /// The error against the float network if this layer and those before it are quantised, as
    /// they were before quantisation-aware training. A jump shows the layer that lost most.
    pub ptq_error: f64,
}

/// Inspects each layer of the integer network on these whole rows of input codes.
pub fn inspect(networks: Networks, codes: &[u8]) -> Vec<LayerInspection> {
    let network = networks.integer;
    let rows = codes.len() / network.inputs();
    let codes =
        DMatrix::from_iterator(network.inputs(), rows, codes.iter().map(|&code| f64::from(code)));
    let float: Vec<DMatrix<f64>> =
        networks.float.layers().iter().map(|layer| layer.clone().cast()).collect();
    let (real, last) = (real_layers(network), network.layers().len() - 1);

    let unrounded = run(&real, codes.clone(), |_| Cut);
    let integer = run(&real, codes.clone(), |_| Byte);
    let of_float = run(&float, &codes / f64::from(CODES_PER_UNIT), |_| Relu);
    let calibrated = run(&real_layers(networks.calibrated), codes.clone(), |_| Byte);
    let alike = calibrated.iter().map(DMatrix::shape).eq(of_float.iter().map(DMatrix::shape));
    let ptq_error = |index: usize| {
        let quantised = &calibrated[index];
        let outputs =
            if index == last { quantised.clone() } else { rescaled(quantised, &of_float[index]) };
        let outputs = run(&float[index + 1..], outputs.clone(), |_| Relu).pop().unwrap_or(outputs);
        error(&outputs, &of_float[last])
    };

    let inspect = |(index, layer): (usize, &IntLayer)| {
        let scales = factors(layer, network.scales());
        let sums = sums(&real[index], if index == 0 { &codes } else { &integer[index - 1] });
        let share = |count: usize, all: usize| count as f64 / all as f64;
        LayerInspection {
            shape: [layer.inputs(), layer.outputs()],
            dp4a: layer.inputs().div_ceil(4) * layer.outputs(),
            scales: [f64::min, f64::max].map(|pick| scales.iter().copied().fold(f64::NAN, pick)),
            accumulator_bound: layer.accumulator_bound(),
            saturated_weights: share(
                layer.weights.iter().filter(|w| w.unsigned_abs() >= 127).count(),
                layer.weights.len(),
            ),
            saturated_activations: share(
                sums.iter().filter(|&&sum| index < last && sum >= 255.5).count(),
                sums.len(),
            ),
            dead_neurons: integer[index].row_iter().filter(|neuron| neuron.amax() == 0.0).count(),
            activation_error: error(
                &run(&real, codes.clone(), |layer| if layer == index { Byte } else { Cut })[last],
                &unrounded[last],
            ),
            ptq_error: if alike && float.len() == last + 1 { ptq_error(index) } else { f64::NAN },
        }
    };
    network.layers().iter().enumerate().map(inspect).collect()
}

fn factors(layer: &IntLayer, output_scales: &[f32]) -> Vec<f64> {
    if layer.shifts.is_empty() {
        return output_scales.iter().map(|&scale| scale.into()).collect();
    }
    layer.shifts.iter().map(|&shift| 0.5_f64.powi(shift.into())).collect()
}

/// The integer layers in real numbers and in the float network's layout, less the half that rounds.
pub(crate) fn real_layers(network: &IntNetwork) -> Vec<DMatrix<f64>> {
    let real = |layer: &IntLayer| {
        let (inputs, factors) = (layer.inputs(), factors(layer, network.scales()));
        let half = if layer.shifts.is_empty() { 0.0 } else { 0.5 };
        DMatrix::from_fn(inputs + 1, layer.outputs(), |input, neuron| {
            match layer.weights.get(neuron * inputs + input) {
                Some(&weight) if input < inputs => factors[neuron] * f64::from(weight),
                _ => factors[neuron] * f64::from(layer.biases[neuron]) - half,
            }
        })
    };
    network.layers().iter().map(real).collect()
}

fn sums(layer: &DMatrix<f64>, inputs: &DMatrix<f64>) -> DMatrix<f64> {
    layer.transpose() * inputs.clone().insert_row(inputs.nrows(), 1.0)
}

/// The function that is applied to a hidden neuron's sum.
#[derive(Clone, Copy)]
pub(crate) enum Activation {
    Relu,
    /// A ReLU that is cut off at 255, which quantisation-aware training learns to use.
    Cut,
    /// A ReLU that is cut off at 255 and rounded to a whole code.
    Byte,
}

/// The outputs of each layer, with a column for each row of the data.
pub(crate) fn run(
    layers: &[DMatrix<f64>],
    inputs: DMatrix<f64>,
    activation: impl Fn(usize) -> Activation,
) -> Vec<DMatrix<f64>> {
    let mut trace: Vec<DMatrix<f64>> = Vec::new();
    for (index, layer) in layers.iter().enumerate() {
        let mut values = sums(layer, trace.last().unwrap_or(&inputs));
        match activation(index) {
            _ if index + 1 == layers.len() => {}
            Relu => values.apply(|sum| *sum = sum.max(0.0)),
            Cut => values.apply(|sum| *sum = sum.clamp(0.0, 255.0)),
            Byte => values.apply(|sum| *sum = (*sum + 0.5).floor().clamp(0.0, 255.0)),
        }
        trace.push(values);
    }
    trace
}

/// Converts codes to the units of the float activations. Calibration scaled each neuron by some
/// factor, which least squares finds again.
fn rescaled(codes: &DMatrix<f64>, activations: &DMatrix<f64>) -> DMatrix<f64> {
    let mut rescaled = codes.clone();
    for (mut neuron, wanted) in rescaled.row_iter_mut().zip(activations.row_iter()) {
        neuron *= neuron.dot(&wanted) / neuron.norm_squared().max(f64::MIN_POSITIVE);
    }
    rescaled
}

fn error(outputs: &DMatrix<f64>, reference: &DMatrix<f64>) -> f64 {
    let variance = reference.column_variance().sum() * reference.ncols() as f64;
    ((outputs - reference).norm_squared() / variance).sqrt()
}

#[cfg(test)]
mod tests {
    use gainsmith_quantize::{FloatNetwork, calibrate};

    use super::*;

    #[test]
    fn a_dead_neuron_and_the_layer_that_saturates_are_found() {
        let matrix =
            |rows, values: &[f32]| DMatrix::from_vec(rows, values.len() / rows, values.to_vec());
        let layers = vec![
            matrix(2, &[1.0, 0.0, -1.0, -1.0]),
            matrix(3, &[-1.0, 0.0, 2.0]),
            matrix(2, &[3.0, 1.0]),
        ];
        let (float, codes) = (FloatNetwork::new(layers).unwrap(), Vec::from_iter(0..=255));
        // Calibrated on the upper half, where the second layer reaches only half of its range.
        let (scaled, quantizer) = calibrate(&float, &codes[128..]);
        let integer = &quantizer.quantize(&scaled).unwrap();
        let found = inspect(Networks { float: &float, calibrated: integer, integer }, &codes);
        assert_eq!(found.iter().map(|layer| layer.dead_neurons).collect::<Vec<_>>(), [1, 0, 0]);
        assert!(
            found[0].saturated_activations == 0.0
                && (found[1].saturated_activations - 0.5).abs() < 0.01
        );
        assert!(found[0].activation_error < 0.01 && found[2].activation_error == 0.0);
        assert!(found[0].ptq_error < 0.01 && found[1].ptq_error > 0.3 && found[2].ptq_error > 0.5);
    }
}
