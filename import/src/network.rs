//! A perceptron in double precision, and the steps that fold into one.

use gainsmith_quantize::{DMatrix, FloatNetwork, MAX_LAYERS, MAX_WIDTH};
use rayon::prelude::*;

use crate::pieces::Piece;
use crate::{Activation, pieces};

/// Layers without an activation between them are multiplied out, which takes time.
const MAX_LINEAR_STEPS: usize = 4 * MAX_LAYERS;
/// The rows that go through the layers together.
const BLOCK_ROWS: usize = 512;

/// One thing that a file does to a row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// With its name. The matrix has a column for each neuron: its weights, and then its bias.
    Linear(String, DMatrix<f64>),
    /// A factor and a term for each number, or one pair for all.
    Scale(Vec<[f64; 2]>),
    Activate(Activation),
    Softmax,
}

impl Step {
    /// A batch norm that has been trained.
    pub fn batch_norm([weights, biases, means, variances]: [&[f64]; 4], epsilon: f64) -> Self {
        let pair = |k: usize| {
            let factor = weights[k] / (variances[k] + epsilon).sqrt();
            [factor, biases[k] - factor * means[k]]
        };
        Self::Scale((0..weights.len()).map(pair).collect())
    }
}

/// What makes a classifier's last layer into probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    /// Of one log-odds.
    Sigmoid,
    /// Over three classes or more. One over two is the sigmoid of their difference.
    Softmax,
}

impl Head {
    /// Turns a row of logits into probabilities.
    pub fn apply(self, row: &mut [f64]) {
        if self == Self::Sigmoid {
            return row.iter_mut().for_each(|x| *x = Activation::Sigmoid.of(*x));
        }
        let highest = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        row.iter_mut().for_each(|x| *x = libm::exp(*x - highest));
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|x| *x /= total);
    }
}

/// Linear layers with an activation between each two, and perhaps a head.
#[derive(Clone, Debug, PartialEq)]
pub struct Network {
    pub(crate) layers: Vec<DMatrix<f64>>,
    pub(crate) activations: Vec<Activation>,
    pub(crate) head: Option<Head>,
}

impl Network {
    /// The same function as these steps. A scaling becomes part of a layer, and an activation that has no layer
    /// before or after it gets one that changes nothing.
    pub(crate) fn fold(steps: &[Step]) -> Result<Self, String> {
        let names = layer_names(steps);
        let shapes = steps.iter().filter_map(|step| match step {
            Step::Linear(_, matrix) => Some([matrix.nrows() - 1, matrix.ncols()]),
            _ => None,
        });
        let shapes = Vec::from_iter(shapes);
        let (Some(&[inputs, _]), Some(&[_, outputs]), ..=MAX_LINEAR_STEPS) =
            (shapes.first(), shapes.last(), shapes.len())
        else {
            return Err(layer_count(shapes.len()));
        };
        if shapes.windows(2).any(|pair| pair[0][1] != pair[1][0]) {
            return Err(no_chain(names.iter().map(String::as_str).zip(shapes)));
        }
        let (steps, is_classifier) = match steps {
            [body @ .., Step::Softmax] if outputs > 1 => (body, true),
            [body @ .., Step::Activate(Activation::Sigmoid)] if outputs == 1 => (body, true),
            all => (all, false),
        };

        let identity = |width: usize| DMatrix::identity(width + 1, width);
        let (mut layers, mut activations, mut open) = (Vec::new(), Vec::new(), identity(inputs));
        for step in steps {
            let (bias, width) = (open.nrows() - 1, open.ncols());
            match step {
                Step::Linear(_, matrix) => {
                    open = open.insert_column(width, 0.0);
                    open[(bias, width)] = 1.0;
                    open *= matrix;
                }
                Step::Scale(pairs) if pairs.len() == width || pairs.len() == 1 => {
                    for (mut neuron, [factor, term]) in
                        open.column_iter_mut().zip(pairs.iter().cycle())
                    {
                        neuron *= *factor;
                        neuron[bias] += term;
                    }
                }
                Step::Scale(pairs) => {
                    return Err(format!(
                        "it scales or normalises {} numbers where it has {width}",
                        pairs.len()
                    ));
                }
                Step::Activate(_) if layers.len() + 1 == MAX_LAYERS => {
                    return Err(layer_count(
                        1 + steps.iter().filter(|step| matches!(step, Step::Activate(_))).count(),
                    ));
                }
                Step::Activate(activation) => {
                    layers.push(std::mem::replace(&mut open, identity(width)));
                    activations.push(*activation);
                }
                Step::Softmax => {
                    return Err(
                        "it has a softmax that is not its last step, or is over one number".into(),
                    );
                }
            }
        }
        layers.push(open);
        if activations.is_empty() {
            return Err(format!(
                "it has no ReLU at layers `{}`, nor any other activation, so it is a linear {} and needs no network",
                names.join("`, `"),
                if is_classifier { "discriminant" } else { "function" }
            ));
        }
        if layers.iter().flatten().any(|weight| !weight.is_finite()) {
            return Err("it holds a number that is not finite, or divides by zero".into());
        }
        let network = Self { layers, activations, head: None };
        Ok(if is_classifier { network.into_classifier() } else { network })
    }

    /// With its outputs taken for logits, unless it has a head already.
    pub fn into_classifier(mut self) -> Self {
        let last = self.layers.len() - 1;
        if self.outputs() == 2 {
            let difference = self.layers[last].column(1) - self.layers[last].column(0);
            self.layers[last] = DMatrix::from_columns(&[difference]);
        }
        Self { head: Some(if self.outputs() == 1 { Head::Sigmoid } else { Head::Softmax }), ..self }
    }

    /// Gives each class of a classifier the place at which `order` names it.
    pub(crate) fn reorder_classes(&mut self, order: &[usize]) {
        let last = self.layers.len() - 1;
        self.layers[last] = match order {
            [1, 0] => -&self.layers[last],
            [_, _] => return,
            _ => self.layers[last].select_columns(order),
        };
    }

    /// The numbers in a row that it reads.
    pub fn inputs(&self) -> usize {
        self.layers[0].nrows() - 1
    }

    /// The numbers that it gives for a row.
    pub fn outputs(&self) -> usize {
        self.layers[self.layers.len() - 1].ncols()
    }

    /// The neurons of each hidden layer.
    pub fn widths(&self) -> Vec<usize> {
        self.layers[1..].iter().map(|layer| layer.nrows() - 1).collect()
    }

    /// Those of its activations that are no ReLU, each once.
    pub fn foreign_activations(&self) -> Vec<Activation> {
        let is_new = |&(at, own): &(usize, &Activation)| {
            *own != Activation::Relu && !self.activations[..at].contains(own)
        };
        self.activations.iter().enumerate().filter(is_new).map(|(_, &own)| own).collect()
    }

    /// `None` for a regression.
    pub fn head(&self) -> Option<Head> {
        self.head
    }

    /// Its shape and activations, as in `3 → 16 tanh → 1 sigmoid`.
    pub fn describe(&self) -> String {
        let head = self.head.map(|head| format!("{head:?}").to_lowercase());
        let after = self.activations.iter().map(|own| Some(own.to_string())).chain([head]);
        self.layers.iter().zip(after).fold(self.inputs().to_string(), |text, (layer, after)| {
            format!("{text} → {} {}", layer.ncols(), after.unwrap_or_default()).trim_end().into()
        })
    }

    /// The outputs for whole rows, row after row. A classifier's are probabilities.
    pub fn infer(&self, rows: &[f64]) -> Vec<f64> {
        let block = |rows: &[f64]| {
            let mut values =
                DMatrix::from_row_slice(rows.len() / self.inputs(), self.inputs(), rows);
            for (index, activation) in self.activations.iter().enumerate() {
                values = self.sums(index, values);
                values.apply(|x| *x = activation.of(*x));
            }
            self.outputs_of(values)
        };
        rows.par_chunks(BLOCK_ROWS * self.inputs()).flat_map_iter(block).collect()
    }

    /// What one layer makes of a matrix of rows, before its activation.
    pub(crate) fn sums(&self, layer: usize, values: DMatrix<f64>) -> DMatrix<f64> {
        let bias = values.ncols();
        values.insert_column(bias, 1.0) * &self.layers[layer]
    }

    /// The outputs, row after row, for what the last layer reads.
    pub(crate) fn outputs_of(&self, hidden: DMatrix<f64>) -> Vec<f64> {
        let mut outputs = Vec::from(self.sums(self.activations.len(), hidden).transpose().data);
        for (row, head) in outputs.chunks_mut(self.outputs()).zip(self.head.iter().cycle()) {
            head.apply(row);
        }
        outputs
    }

    /// A network of ReLUs that comes close to it on rows like these. Each neuron of a hidden layer becomes as many as
    /// `counts` has for that layer.
    pub fn in_relus(&self, rows: &[f64], counts: &[usize]) -> Self {
        let mut values = DMatrix::from_row_slice(rows.len() / self.inputs(), self.inputs(), rows);
        let mut layers = self.layers.clone();
        for (index, (&activation, &count)) in self.activations.iter().zip(counts).enumerate() {
            values = self.sums(index, values);
            let fit = |neuron: usize| {
                pieces::fit(activation, values.column(neuron).iter().copied().collect(), count)
            };
            let fits: Vec<_> = (0..values.ncols()).into_par_iter().map(fit).collect();
            // From the neurons and a constant 1 to their pieces, and from the pieces and a 1 back.
            let (mut split, mut join) =
                (Vec::new(), DMatrix::zeros(count * fits.len() + 1, fits.len() + 1));
            join[(count * fits.len(), fits.len())] = 1.0;
            for (neuron, (pieces, factors)) in fits.iter().enumerate() {
                join[(count * fits.len(), neuron)] = factors[count];
                for (Piece { side, knee }, factor) in pieces.iter().zip(factors) {
                    let mut weights = layers[index].column(neuron).into_owned();
                    weights[layers[index].nrows() - 1] -= knee;
                    join[(split.len(), neuron)] = *factor;
                    split.push(weights * *side);
                }
            }
            (layers[index], layers[index + 1]) =
                (DMatrix::from_columns(&split), join * &layers[index + 1]);
            values.apply(|x| *x = activation.of(*x));
        }
        Self { layers, activations: vec![Activation::Relu; counts.len()], head: self.head }
    }

    /// Its layers without the head, if it has only ReLUs. They read and write x − centre for each of these centres of
    /// the inputs and of the outputs, so that a large offset costs a float none of its digits.
    pub fn as_relu(&self, [reads, writes]: [&[f64]; 2]) -> Option<FloatNetwork> {
        let (mut layers, inputs) = (self.layers.clone(), self.inputs());
        for mut neuron in layers[0].column_iter_mut() {
            neuron[inputs] += neuron.iter().zip(reads).map(|(w, centre)| w * centre).sum::<f64>();
        }
        for (mut neuron, centre) in layers.last_mut()?.column_iter_mut().zip(writes) {
            let bias = neuron.len() - 1;
            neuron[bias] -= centre;
        }
        let network = FloatNetwork::new(layers.into_iter().map(DMatrix::cast).collect());
        network.ok().filter(|_| self.foreign_activations().is_empty())
    }
}

/// A layer of this shape and these weights, by input and neuron, unless it is past the limits.
pub(crate) fn linear(
    name: &str,
    [inputs, outputs]: [usize; 2],
    weight: impl Fn(usize, usize) -> f64,
    bias: impl Fn(usize) -> f64,
) -> Result<DMatrix<f64>, String> {
    if ![inputs, outputs].iter().all(|width| (1..=MAX_WIDTH).contains(width)) {
        return Err(format!(
            "layer `{name}` is {inputs} → {outputs}, and the limit is 1 to {MAX_WIDTH}"
        ));
    }
    let entry = |input, neuron| if input < inputs { weight(input, neuron) } else { bias(neuron) };
    let matrix = DMatrix::from_fn(inputs + 1, outputs, entry);
    if matrix.iter().any(|&value| !(value as f32).is_finite()) {
        return Err(format!("layer `{name}` holds a number that is not finite"));
    }
    Ok(matrix)
}

pub(crate) fn layer_names(steps: &[Step]) -> Vec<String> {
    let name =
        |step: &Step| if let Step::Linear(name, _) = step { Some(name.clone()) } else { None };
    steps.iter().filter_map(name).collect()
}

pub(crate) fn layer_count(layers: usize) -> String {
    format!("a network has 2 to {MAX_LAYERS} linear layers, and this has {layers}")
}

pub(crate) fn no_chain<'a>(layers: impl Iterator<Item = (&'a str, [usize; 2])>) -> String {
    let shapes = layers.map(|(name, [inputs, outputs])| format!("`{name}` {inputs} → {outputs}"));
    format!("the shapes of its layers form no chain: {}", Vec::from_iter(shapes).join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RELU: Step = Step::Activate(Activation::Relu);

    /// Each neuron's weights and then its bias.
    fn layer(neurons: &[&[f64]]) -> Step {
        let matrix = DMatrix::from_vec(neurons[0].len(), neurons.len(), neurons.concat());
        Step::Linear("layer".into(), matrix)
    }

    #[test]
    fn scalings_on_either_side_of_an_activation_fold_into_the_layers() {
        let norm = Step::batch_norm([&[4.0], &[1.0], &[3.0], &[3.0]], 1.0);
        let steps = [
            Step::Scale(vec![[0.5, -1.0]]),
            layer(&[&[2.0, 1.0]]),
            norm.clone(),
            RELU,
            norm,
            layer(&[&[1.0, 0.0]]),
        ];
        let network = Network::fold(&steps).unwrap();
        // x → x − 1 → 2x − 7 → relu → 2·that − 5.
        assert_eq!((network.widths(), network.infer(&[1.0, 5.0])), (vec![1], vec![-5.0, 1.0]));
    }

    #[test]
    fn a_softmax_over_two_is_the_sigmoid_of_their_difference() {
        let steps =
            [layer(&[&[1.0, 0.0]]), RELU, layer(&[&[1.0, 0.0], &[3.0, -1.0]]), Step::Softmax];
        let network = Network::fold(&steps).unwrap();
        assert_eq!(network.describe(), "1 → 1 relu → 1 sigmoid");
        assert_eq!(network.infer(&[2.0]), [Activation::Sigmoid.of(3.0)]);
    }

    #[test]
    fn a_sigmoid_that_is_scaled_afterwards_is_a_regression() {
        let sigmoid = Step::Activate(Activation::Sigmoid);
        let network =
            Network::fold(&[layer(&[&[1.0, 0.0]]), sigmoid, Step::Scale(vec![[8.0, 1.0]])])
                .unwrap();
        assert_eq!((network.head(), network.infer(&[0.0])), (None, vec![5.0]));
        assert_eq!(network.as_relu([&[0.0]; 2]), None);
    }

    #[test]
    fn two_relus_make_a_leaky_one_and_four_come_close_to_any_activation() {
        let rows = Vec::from_iter((-300..300).map(|k| f64::from(k) / 100.0));
        let miss = |activation, count| {
            let hidden = [layer(&[&[1.0, 0.2], &[-0.7, 0.5]]), layer(&[&[0.6, 0.8, -0.3]])];
            let steps = hidden.into_iter().flat_map(|layer| [layer, Step::Activate(activation)]);
            let network =
                Network::fold(&Vec::from_iter(steps.chain([layer(&[&[1.0, 7.0]])]))).unwrap();
            let relus = network.in_relus(&rows, &[count; 2]);
            assert_eq!(
                (relus.widths(), relus.foreign_activations()),
                (vec![2 * count, count], vec![])
            );
            let pairs = relus.infer(&rows).into_iter().zip(network.infer(&rows));
            pairs.map(|(own, truth)| (own - truth).abs()).fold(0.0, f64::max)
        };
        assert!(miss(Activation::LeakyRelu(0.3), 2) < 1e-3);
        assert!(Activation::USUAL.into_iter().all(|activation| miss(activation, 4) < 0.08));
    }

    #[test]
    fn centres_keep_the_digits_that_a_large_offset_would_take() {
        let steps = [layer(&[&[1.0, 0.25 - 1e9]]), RELU, layer(&[&[1.0, 1e9 + 0.5]])];
        let float = Network::fold(&steps).unwrap().as_relu([&[1e9]; 2]).unwrap();
        assert_eq!(float.infer(&[128]), [1.75]);
    }
}
