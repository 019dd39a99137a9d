//! The network and its loss as a burn graph, in float or as the integer model computes it.

use std::ops::Range;

use burn_tensor::activation::{log_sigmoid, log_softmax, relu};
use burn_tensor::{Device, Tensor, TensorData};
use gainsmith_quantize::{
    Batch, CODES_PER_UNIT, DMatrix, FloatNetwork, IntNetwork, mixture_divergence, mixture_loss,
    mixture_outputs,
};

pub(crate) enum Loss {
    /// The squares of the errors along these columns.
    Squares(DMatrix<f32>),
    CrossEntropy,
    Divergence,
    /// The negative log-likelihood of mixtures with these numbers of components.
    Likelihood(Vec<usize>),
    /// The divergence of such mixtures from those of a teacher, whose outputs are the targets.
    Distillation(Vec<usize>),
}

/// The outputs for a batch, and the leaves that they were computed from.
pub(crate) struct Graph {
    outputs: Tensor<2>,
    layers: Vec<Layer>,
}

struct Layer {
    /// The weights, of shape `[outputs, inputs]`.
    weights: Tensor<2>,
    /// The biases, of shape `[1, outputs]`.
    biases: Tensor<2>,
    /// For each neuron, the derivatives of its leaves by its float weights and its float bias.
    slopes: Vec<[f32; 2]>,
}

impl Layer {
    fn new(weights: Vec<f32>, biases: Vec<f32>, slopes: Vec<[f32; 2]>) -> Self {
        let (inputs, outputs) = (weights.len() / biases.len(), biases.len());
        Self {
            weights: tensor(weights, inputs).require_grad(),
            biases: tensor(biases, outputs).require_grad(),
            slopes,
        }
    }

    fn sums(&self, inputs: Tensor<2>) -> Tensor<2> {
        // burn adds tensors of one shape with SIMD, and broadcasts without.
        let biases = self.biases.clone().repeat_dim(0, inputs.dims()[0]);
        inputs.matmul(self.weights.clone().transpose()) + biases
    }
}

impl Graph {
    pub fn float(network: &FloatNetwork, codes: &[u8]) -> Self {
        Self::with_activation(network, codes, relu)
    }

    /// The network with a smooth activation in place of the ReLU.
    pub fn smooth(network: &FloatNetwork, codes: &[u8]) -> Self {
        Self::with_activation(network, codes, smooth_gate)
    }

    fn with_activation(
        network: &FloatNetwork,
        codes: &[u8],
        activation: fn(Tensor<2>) -> Tensor<2>,
    ) -> Self {
        let scaled = codes.iter().map(|&code| f32::from(code) / CODES_PER_UNIT);
        let (mut values, mut layers) = (tensor(scaled.collect(), network.inputs()), Vec::new());
        for parameters in network.layers() {
            let inputs = parameters.nrows() - 1;
            let neurons = parameters.as_slice().chunks(inputs + 1);
            let weights = Vec::from_iter(neurons.map(|neuron| &neuron[..inputs])).concat();
            let biases = parameters.row(inputs).iter().copied().collect();
            let layer = Layer::new(weights, biases, vec![[1.0; 2]; parameters.ncols()]);
            values = layer.sums(if layers.is_empty() { values } else { activation(values) });
            layers.push(layer);
        }
        Self { outputs: values, layers }
    }

    /// The integer network itself, its integers held in f32, where the quantizer keeps them exact.
    /// Gradients pass straight through the rounding of weights and of activations.
    pub fn integer(network: &IntNetwork, codes: &[u8]) -> Self {
        let mut values =
            tensor(codes.iter().map(|&code| f32::from(code)).collect(), network.inputs());
        let mut layers = Vec::new();
        for integers in network.layers() {
            let factors: Vec<f32> = match &integers.shifts[..] {
                [] => {
                    network.scales().iter().map(|scale| (scale * CODES_PER_UNIT).recip()).collect()
                }
                shifts => shifts.iter().map(|&shift| (1_u32 << shift) as f32).collect(),
            };
            let layer = Layer::new(
                integers.weights.iter().map(|&weight| f32::from(weight)).collect(),
                integers.biases.iter().map(|&bias| bias as f32).collect(),
                factors.iter().map(|&factor| [factor, factor * CODES_PER_UNIT]).collect(),
            );
            values = match &integers.shifts[..] {
                [] => layer.sums(values) * tensor(network.scales().to_vec(), network.outputs()),
                shifts => straight_through(layer.sums(values), shifts),
            };
            layers.push(layer);
        }
        Self { outputs: values, layers }
    }

    pub fn outputs(&self) -> Vec<f32> {
        numbers(self.outputs.clone())
    }

    pub fn loss(&self, batch: &Batch, kind: &Loss) -> f64 {
        self.loss_tensor(batch, kind).into_scalar()
    }

    /// The loss, and its gradient in the layout of [`FloatNetwork::layers`].
    pub fn loss_and_gradient(&self, batch: &Batch, kind: &Loss) -> (f64, Vec<DMatrix<f32>>) {
        let loss = self.loss_tensor(batch, kind);
        let gradients = loss.backward();
        let of_layer = |layer: &Layer| {
            let of = |leaf: &Tensor<2>| {
                numbers(leaf.grad(&gradients).expect("every leaf feeds the loss"))
            };
            let (weights, biases, [outputs, inputs]) =
                (of(&layer.weights), of(&layer.biases), layer.weights.dims());
            let mut gradient = Vec::with_capacity((inputs + 1) * outputs);
            for ((weights, bias), slopes) in weights.chunks(inputs).zip(biases).zip(&layer.slopes) {
                gradient.extend(weights.iter().map(|weight| slopes[0] * weight));
                gradient.push(slopes[1] * bias);
            }
            DMatrix::from_vec(inputs + 1, outputs, gradient)
        };
        (loss.into_scalar(), self.layers.iter().map(of_layer).collect())
    }

    fn loss_tensor(&self, batch: &Batch, kind: &Loss) -> Tensor<1> {
        let [rows, outputs] = self.outputs.dims();
        let targets = tensor(batch.targets.clone(), batch.targets.len() / rows);
        let terms = match kind {
            Loss::Likelihood(components) => {
                return self.mixtures_loss(batch, components, |at, _, outputs, gradient| {
                    mixture_loss(outputs, batch.targets[at], gradient)
                });
            }
            Loss::Distillation(components) => {
                return self.mixtures_loss(batch, components, |_, place, outputs, gradient| {
                    mixture_divergence(outputs, &batch.targets[place], gradient)
                });
            }
            Loss::Squares(terms) => {
                let errors = self.outputs.clone() - targets;
                let along = errors.matmul(tensor(terms.as_slice().to_vec(), outputs).transpose());
                along.clone() * along
            }
            Loss::Divergence => {
                let term =
                    |p: Tensor<2>, log_q: Tensor<2>| p.clone() * (p.clamp_min(1e-30).log() - log_q);
                let logits = self.outputs.clone();
                match outputs {
                    1 => {
                        term(1.0 - targets.clone(), log_sigmoid(-logits.clone()))
                            + term(targets, log_sigmoid(logits))
                    }
                    _ => term(targets, log_softmax(logits, 1)).sum_dim(1),
                }
            }
            Loss::CrossEntropy if outputs == 1 => -log_sigmoid(self.outputs.clone() * targets),
            Loss::CrossEntropy => {
                let first = |all: &Tensor<2>| all.clone().narrow(1, 0, 1);
                let others = |all: &Tensor<2>| all.clone().narrow(1, 1, outputs - 1);
                let signal = log_sigmoid(first(&self.outputs) * first(&targets));
                let class = log_softmax(others(&self.outputs), 1) * others(&targets);
                -Tensor::cat(vec![signal, class.sum_dim(1)], 1)
            }
        };
        (terms * tensor(batch.weights.clone(), batch.weights.len() / rows)).sum() / rows as f32
    }

    /// A tensor with the loss's value and derivative, both of which are worked out by hand. That takes a fraction of
    /// the time of a graph of many small operations. `term` takes the number of a mixture in the batch, the place of its
    /// outputs, those outputs, and their gradient to fill.
    fn mixtures_loss(
        &self,
        batch: &Batch,
        components: &[usize],
        term: impl Fn(usize, Range<usize>, &[f32], &mut [f32]) -> f32,
    ) -> Tensor<1> {
        let ([rows, width], outputs) = (self.outputs.dims(), self.outputs());
        let (mut gradient, mut loss, mut start) = (vec![0.0; outputs.len()], 0.0, 0);
        for (at, (&weight, &count)) in
            batch.weights.iter().zip(components.iter().cycle()).enumerate()
        {
            let (place, share) = (start..start + mixture_outputs(count), weight / rows as f32);
            start = place.end;
            let slopes = &mut gradient[place.clone()];
            loss += f64::from(share) * f64::from(term(at, place.clone(), &outputs[place], slopes));
            slopes.iter_mut().for_each(|slope| *slope *= share);
        }
        ((self.outputs.clone() - tensor(outputs, width)) * tensor(gradient, width)).sum() + loss
    }
}

/// Requantisation as `sum · slope + offset`, with constants chosen for each element so that the
/// value is the integer model's code and the derivative is that of the shift where it is not clamped.
fn straight_through(sums: Tensor<2>, shifts: &[u8]) -> Tensor<2> {
    let steps: Vec<f32> = shifts.iter().map(|&shift| ((1_u32 << shift) as f32).recip()).collect();
    let mut offsets = numbers(sums.clone().inner());
    let mut slopes = steps.repeat(offsets.len() / steps.len());
    for (offset, slope) in offsets.iter_mut().zip(&mut slopes) {
        let shifted = *offset * *slope;
        // The half that rounds is in the bias, so the ReLU's knee lies at 0.5.
        let passes = shifted > 0.5 && shifted < 255.5;
        *slope = if passes { *slope } else { 0.0 };
        *offset = code(shifted) - if passes { shifted } else { 0.0 };
    }
    sums * tensor(slopes, steps.len()) + tensor(offsets, steps.len())
}

/// x·(1 + x/√(x² + 4))/2, which is like the SiLU and vectorises. It is applied as `sum · slope + offset`.
fn smooth_gate(sums: Tensor<2>) -> Tensor<2> {
    let (width, mut offsets) = (sums.dims()[1], numbers(sums.clone().inner()));
    let mut slopes = vec![0.0; offsets.len()];
    for (offset, slope) in offsets.iter_mut().zip(&mut slopes) {
        let (x, inverse) = (*offset, (*offset * *offset + 4.0).sqrt().recip());
        let gate = 0.5 + 0.5 * x * inverse;
        *slope = gate + 2.0 * x * inverse * inverse * inverse;
        *offset = x * (gate - *slope);
    }
    sums * tensor(slopes, width) + tensor(offsets, width)
}

/// The floor of `shifted` within 0..=255. Adding 2²³ rounds to a whole number, and unlike `floor`
/// it vectorises on every x86-64.
#[inline]
fn code(shifted: f32) -> f32 {
    const WHOLE: f32 = (1 << 23) as f32;
    let clamped = shifted.clamp(0.0, 255.0);
    let nearest = clamped + WHOLE - WHOLE;
    nearest - if nearest > clamped { 1.0 } else { 0.0 }
}

fn tensor(values: Vec<f32>, columns: usize) -> Tensor<2> {
    let shape = [values.len() / columns, columns];
    Tensor::from_data(TensorData::new(values, shape), &Device::flex().autodiff())
}

fn numbers(tensor: Tensor<2>) -> Vec<f32> {
    tensor.try_into_vec_as().expect("the tensor is f32 and in host memory")
}

#[cfg(test)]
mod tests {
    use gainsmith_quantize::calibrate;
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn random_case(seed: u64, widths: &[usize]) -> (FloatNetwork, IntNetwork, Vec<u8>) {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let layer = |pair: &[usize]| {
            DMatrix::from_fn(pair[0] + 1, pair[1], |_, _| rng.random_range(-1.0..1.0))
        };
        let network = FloatNetwork::new(widths.windows(2).map(layer).collect()).unwrap();
        let codes: Vec<u8> = (0..2000 * widths[0]).map(|_| rng.random()).collect();
        // Calibrated on a tenth of the rows, so that the others saturate.
        let (scaled, quantizer) = calibrate(&network, &codes[..200 * widths[0]]);
        let integer = quantizer.quantize(&scaled).unwrap();
        (scaled, integer, codes)
    }

    #[test]
    fn the_qat_forward_pass_is_the_integer_model_bit_for_bit() {
        for (seed, widths) in
            [&[16, 32, 32, 32, 12][..], &[3, 7, 1], &[30, 512, 5, 2]].into_iter().enumerate()
        {
            let (_, integer, codes) = random_case(seed as u64, widths);
            assert_eq!(Graph::integer(&integer, &codes).outputs(), integer.infer_rows(&codes));
        }
    }

    #[test]
    fn the_cross_entropy_is_that_of_the_signal_plus_that_of_the_classes() {
        let (float, _, codes) = random_case(3, &[2, 5, 4]);
        let (targets, weights) = (vec![-1.0, 0.0, 1.0, 0.0], vec![2.0, 3.0]);
        let batch = Batch { codes: codes[..2].to_vec(), targets, weights };
        let z = float.infer(&batch.codes);
        let all: f32 = z[1..].iter().map(|z| z.exp()).sum();
        let expected = 2.0 * z[0].exp().ln_1p() + 3.0 * (all.ln() - z[2]);
        let loss = Graph::float(&float, &batch.codes).loss(&batch, &Loss::CrossEntropy);
        assert!((loss as f32 / expected - 1.0).abs() < 1e-5);
    }

    #[test]
    fn the_straight_through_gradient_follows_the_float_gradient() {
        let (float, integer, codes) = random_case(7, &[4, 16, 16, 2]);
        let (targets, weights) = (vec![5.0; 400], vec![1.0; 400]);
        let batch = Batch { codes: codes[..800].to_vec(), targets, weights };
        let terms = Loss::Squares(DMatrix::identity(2, 2));
        let (_, exact) = Graph::float(&float, &batch.codes).loss_and_gradient(&batch, &terms);
        let (_, estimate) =
            Graph::integer(&integer, &batch.codes).loss_and_gradient(&batch, &terms);
        for (exact, estimate) in exact.iter().zip(estimate) {
            assert!((estimate - exact).norm() < 0.05 * exact.norm());
        }
    }
}
