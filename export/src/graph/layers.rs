//! The tables of a layer, for one thread and for tensor cores.

use gainsmith_graph::{Dense, Precision, Rounded};
use minijinja::{Value, context};

use super::float;

/// The neurons of a tile.
const TILE: usize = 8;

/// `is_spread` tells whether a warp runs the layer on tensor cores.
pub(super) fn tables(node: usize, dense: &Dense, is_spread: bool) -> Value {
    let (inputs, outputs) = (dense.inputs(), dense.outputs());
    let texts = |numbers: &[f32]| Vec::from_iter(numbers.iter().copied().map(float));
    let (weights, biases, steps): (Vec<_>, _, _) = match &dense.rounded {
        Some(Rounded { precision: Precision::Int8, weights, biases, steps, .. }) => (
            weights.iter().map(|&weight| (weight as i8).to_string()).collect(),
            texts(biases),
            texts(steps),
        ),
        _ => (
            dense.weights.iter().copied().map(float).collect(),
            dense.biases.iter().copied().map(float).collect(),
            Vec::new(),
        ),
    };
    // A warp scales whole tiles.
    let pairs = dense
        .rounded
        .iter()
        .flat_map(|rounded| rounded.scaling.iter().cycle().take(inputs.next_multiple_of(TILE)));
    let for_tensor_cores = dense.rounded.as_ref().filter(|_| is_spread);
    let in_int8 = dense.rounded.as_ref().filter(|rounded| rounded.precision == Precision::Int8);
    context! {
        node,
        inputs,
        outputs,
        stride => outputs.next_multiple_of(TILE),
        precision => dense.precision().to_string(),
        weights => Vec::from_iter(weights.chunks(outputs).map(<[_]>::to_vec)),
        biases,
        steps,
        words => in_int8.map(|rounded| words(&rounded.weights, inputs, outputs)),
        scaling => Vec::from_iter(pairs.flatten().copied().map(float)),
        fragments => for_tensor_cores.map(|rounded| fragments(rounded, inputs, outputs)),
        terms => for_tensor_cores.map(|rounded| texts(&terms(rounded))),
    }
}

/// Each neuron's INT8 weights as `dp4a` takes them: four in a word, with the first in the lowest byte.
fn words(weights: &[f32], inputs: usize, outputs: usize) -> Vec<String> {
    let word = |neuron: usize, first: usize| {
        let weight = |k: usize| {
            weights.get((first + k) * outputs + neuron).map_or(0, |&weight| weight as i8 as u8)
        };
        format!("{:#010x}", u32::from_le_bytes(std::array::from_fn(weight)))
    };
    (0..outputs)
        .flat_map(|neuron| (0..inputs).step_by(4).map(move |first| word(neuron, first)))
        .collect()
}

/// The words of weights as `multiply_tile` loads them: four at a time for each lane. A lane has the neuron of its quad, and
/// the inputs of its place.
fn fragments(rounded: &Rounded, inputs: usize, outputs: usize) -> Vec<String> {
    let count = if rounded.precision == Precision::Int8 { 4 } else { 2 };
    let words = inputs.div_ceil(4 * count).next_multiple_of(2);
    let word = |at: usize, lane: usize| {
        let neuron = (at / words * TILE + lane / 4) % outputs;
        (0..count).fold(0, |packed, n| {
            let input = TILE * (at % words * count / 2 + n / 2) + 2 * (lane % 4) + n % 2;
            let weight =
                if input < inputs { rounded.weights[input * outputs + neuron] } else { 0.0 };
            let bits = if count == 4 {
                u32::from(weight as i8 as u8)
            } else {
                half::f16::from_f32(weight).to_bits().into()
            };
            packed | bits << (32 / count * n)
        })
    };
    let all = 0..(outputs.div_ceil(TILE) * words).div_ceil(4) * 128;
    all.map(|at| format!("{:#010x}", word(at / 128 * 4 + at % 4, at / 4 % 32))).collect()
}

/// For each pair of neurons their biases, and in INT8 their steps.
fn terms(Rounded { biases, steps, .. }: &Rounded) -> Vec<f32> {
    let pair = |first: usize| {
        let lists = [biases, steps].into_iter().filter(|list| !list.is_empty());
        lists.flat_map(move |list| [first, first + 1].map(|neuron| list[neuron % list.len()]))
    };
    (0..biases.len().next_multiple_of(TILE)).step_by(2).flat_map(pair).collect()
}
