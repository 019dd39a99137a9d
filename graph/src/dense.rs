//! A dense layer, and its weights in a lower precision.

use std::fmt::{self, Display};

use gainsmith_quantize::{IntLayer, MAX_WIDTH};
use serde::{Deserialize, Serialize};

/// The arithmetic of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Precision {
    /// Unsigned 8-bit codes times signed 8-bit weights, summed exactly.
    Int8,
    /// Halves, summed in fp32 on tensor cores. One thread alone computes such a layer in fp32.
    Fp16,
    /// Floats, summed in the order of the inputs.
    Fp32,
}

impl Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["INT8", "fp16", "fp32"][*self as usize])
    }
}

/// A matrix and a bias. Given several times its inputs, as by a convolution, it takes each group in turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dense {
    /// For each input, its weight in each neuron.
    pub weights: Vec<f64>,
    /// A bias for each neuron.
    pub biases: Vec<f64>,
    /// The layer in INT8 or fp16, unless it runs in fp32.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounded: Option<Rounded>,
}

/// A neuron is its bias, plus its step times the sum of its weights times the rounded inputs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rounded {
    /// INT8 or fp16.
    pub precision: Precision,
    /// A factor and a term for each input, or none. The input is then rounded to a half, or cut to a code.
    pub scaling: Vec<[f32; 2]>,
    /// For each input, its weight in each neuron.
    pub weights: Vec<f32>,
    /// A step for each neuron in INT8, and none in fp16.
    pub steps: Vec<f32>,
    /// A bias for each neuron.
    pub biases: Vec<f32>,
}

impl Dense {
    /// A layer in fp32, with these weights by input and neuron.
    pub fn new(
        inputs: usize,
        outputs: usize,
        weight: impl Fn(usize, usize) -> f64,
        bias: impl Fn(usize) -> f64,
    ) -> Self {
        let weights = (0..inputs * outputs).map(|at| weight(at / outputs, at % outputs)).collect();
        Self { weights, biases: (0..outputs).map(bias).collect(), rounded: None }
    }

    /// A layer of an integer network, whose accumulators are worth these steps. `scaling` makes its inputs codes.
    pub fn of_integers(layer: &IntLayer, steps: Vec<f32>, scaling: Vec<[f32; 2]>) -> Self {
        let (inputs, outputs) = (layer.inputs(), layer.outputs());
        let weight =
            |input: usize, neuron: usize| f32::from(layer.weights[neuron * inputs + input]);
        let weights = (0..inputs * outputs).map(|at| weight(at / outputs, at % outputs)).collect();
        let biases =
            Vec::from_iter(layer.biases.iter().zip(&steps).map(|(&bias, step)| bias as f32 * step));

        // Cutting a number to a code takes a half off it on average.
        let pair = |input: usize| scaling.get(input).map_or([1.0, 0.0], |pair| pair.map(f64::from));
        let real = |input, neuron| f64::from(weight(input, neuron) * steps[neuron]);
        let bias = |neuron: usize| {
            let terms = (0..inputs).map(|input| real(input, neuron) * (pair(input)[1] - 0.5));
            f64::from(biases[neuron]) + terms.sum::<f64>()
        };
        let float =
            Self::new(inputs, outputs, |input, neuron| real(input, neuron) * pair(input)[0], bias);
        Self {
            rounded: Some(Rounded { precision: Precision::Int8, scaling, weights, steps, biases }),
            ..float
        }
    }

    /// The numbers that each neuron reads.
    pub fn inputs(&self) -> usize {
        self.weights.len() / self.outputs().max(1)
    }

    /// The number of neurons.
    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    /// The layer's arithmetic.
    pub fn precision(&self) -> Precision {
        self.rounded.as_ref().map_or(Precision::Fp32, |rounded| rounded.precision)
    }

    /// The weight of an input in a neuron.
    pub fn weight(&self, input: usize, neuron: usize) -> f64 {
        self.weights[input * self.outputs() + neuron]
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let (inputs, outputs) = (self.inputs(), self.outputs());
        if inputs == 0 || inputs * outputs != self.weights.len() {
            return Err("its weights are no matrix");
        }
        if self.weights.iter().chain(&self.biases).any(|&number| !(number as f32).is_finite()) {
            return Err("it holds a number that is not finite");
        }
        match &self.rounded {
            Some(rounded) if !rounded.suits(inputs, outputs) => {
                Err("its rounded weights do not suit it")
            }
            _ => Ok(()),
        }
    }
}

impl Rounded {
    /// With no more than [`MAX_WIDTH`] inputs, a float holds every sum of an INT8 layer exactly.
    pub(crate) fn suits(&self, inputs: usize, outputs: usize) -> bool {
        let Self { precision, scaling, weights, steps, biases } = self;
        let is_exact = match precision {
            Precision::Int8 => {
                inputs <= MAX_WIDTH
                    && steps.len() == outputs
                    && weights.iter().all(|&w| f32::from(w as i8) == w)
            }
            Precision::Fp16 => steps.is_empty() && weights.iter().all(|&w| to_half(w) == w),
            Precision::Fp32 => false,
        };
        is_exact
            && [weights.len(), biases.len()] == [inputs * outputs, outputs]
            && [0, inputs].contains(&scaling.len())
            && [scaling.as_flattened(), weights, steps, biases]
                .concat()
                .iter()
                .all(|x| x.is_finite())
    }
}

/// The nearest half, or an infinity.
pub(crate) fn to_half(x: f32) -> f32 {
    half::f16::from_f32(x).to_f32()
}
