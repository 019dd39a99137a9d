//! What a graph's header computes, on the CPU's vector units. Each lane holds a row.

use multiversion::multiversion;
use rayon::prelude::*;

use crate::dense::to_half;
use crate::function::{LANES, Lanes};
use crate::{Dense, Forest, Function, Graph, Operation, Precision, Value};

/// The rows of one task for a thread.
const TASK_ROWS: usize = 16 * LANES;
/// The neurons whose sums stay in registers together.
const NEURONS: usize = 4;

/// The two ways in which a header runs a graph. They differ only in layers of fp16.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// One thread for each row. A program gives its very bits.
    Thread,
    /// A whole warp on tensor cores, which sum in an order of their own. A program only rounds as they do.
    Warp,
}

/// A graph that is ready to run. Its numbers lie in slots: the constants, the inputs, and the results of each step.
#[derive(Clone, Debug)]
pub struct Program {
    constants: Vec<f32>,
    inputs: usize,
    steps: Vec<Step>,
    slots: usize,
    outputs: Vec<usize>,
}

#[derive(Clone, Debug)]
struct Step {
    work: Work,
    operands: Vec<Vec<usize>>,
    results: std::ops::Range<usize>,
}

#[derive(Clone, Debug)]
enum Work {
    Map(Function),
    Fold(Function, usize),
    Softmax,
    Layer(Layer),
    Forest(Forest),
}

#[derive(Clone, Debug)]
struct Layer {
    precision: Precision,
    scaling: Vec<[f32; 2]>,
    /// For each group of neurons, their weights for each input.
    weights: Vec<Vec<[f32; NEURONS]>>,
    steps: Vec<f32>,
    biases: Vec<f32>,
}

impl Program {
    /// Lays a graph out in one of its forms.
    pub fn new(graph: &Graph, form: Form) -> Self {
        let operands = graph.nodes.iter().flat_map(|node| &node.operands).chain([&graph.outputs]);
        let mut bits = Vec::from_iter(
            operands.flatten().filter_map(|value| Some((value.constant()? as f32).to_bits())),
        );
        bits.sort_unstable();
        bits.dedup();
        let mut starts = vec![bits.len()];
        graph
            .nodes
            .iter()
            .enumerate()
            .for_each(|(at, node)| starts.push(starts[at] + node.width()));
        let slots = |values: &Vec<Value>| {
            Vec::from_iter(values.iter().map(|value| match *value {
                Value::Constant(number) => {
                    bits.partition_point(|&other| other < (number as f32).to_bits())
                }
                Value::Of(node, at) => starts[node as usize] + at as usize,
            }))
        };
        let steps = graph.nodes.iter().zip(starts.windows(2)).filter_map(|(node, ends)| {
            let work = match &node.operation {
                Operation::Input(_) => return None,
                Operation::Map(function) => Work::Map(*function),
                Operation::Fold(function, length) => Work::Fold(*function, *length),
                Operation::Softmax => Work::Softmax,
                Operation::Dense(dense) => Work::Layer(Layer::new(dense, form)),
                Operation::Forest(forest) => Work::Forest(forest.clone()),
            };
            Some(Step {
                work,
                operands: node.operands.iter().map(slots).collect(),
                results: ends[0]..ends[1],
            })
        });
        Self {
            constants: bits.iter().copied().map(f32::from_bits).collect(),
            inputs: graph.inputs(),
            steps: steps.collect(),
            slots: starts[graph.nodes.len()],
            outputs: slots(&graph.outputs),
        }
    }

    /// The outputs, row after row, for whole rows of this width that begin with the graph's inputs.
    pub fn evaluate(&self, rows: &[f32], width: usize) -> Vec<f32> {
        let mut outputs = vec![0.0; rows.len() / width * self.outputs.len()];
        let tasks = rows
            .par_chunks(TASK_ROWS * width)
            .zip(outputs.par_chunks_mut(TASK_ROWS * self.outputs.len()));
        tasks.for_each(|(rows, outputs)| self.evaluate_into(rows, width, outputs));
        outputs
    }

    /// [`Self::evaluate`] on this thread, into an array of the caller's.
    pub fn evaluate_into(&self, rows: &[f32], width: usize, outputs: &mut [f32]) {
        let mut slots = Vec::from_iter(self.constants.iter().map(|&number| [number; LANES]));
        slots.resize(self.slots, [0.0; LANES]);
        let mut scratch = Vec::new();
        for (rows, outputs) in
            rows.chunks(LANES * width).zip(outputs.chunks_mut(LANES * self.outputs.len()))
        {
            for (lane, row) in (0..LANES).zip(rows.chunks_exact(width)) {
                let inputs = slots[self.constants.len()..].iter_mut().zip(&row[..self.inputs]);
                inputs.for_each(|(slot, &x)| slot[lane] = x);
            }
            run(&self.steps, &mut slots, &mut scratch);
            for (lane, row) in outputs.chunks_mut(self.outputs.len()).enumerate() {
                row.iter_mut().zip(&self.outputs).for_each(|(y, &slot)| *y = slots[slot][lane]);
            }
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512vl+avx512bw+avx512dq+fma", "x86_64+avx2+fma"))]
fn run(steps: &[Step], slots: &mut [Lanes], scratch: &mut Vec<Lanes>) {
    for Step { work, operands, results } in steps {
        let (earlier, results) = slots[..results.end].split_at_mut(results.start);
        let first = &operands[0];
        match work {
            Work::Map(function) => {
                let [second, third] =
                    [operands.get(1).unwrap_or(first), operands.get(2).unwrap_or(first)];
                for (at, result) in results.iter_mut().enumerate() {
                    *result = function.exact([
                        &earlier[first[at]],
                        &earlier[second[at]],
                        &earlier[third[at]],
                    ]);
                }
            }
            Work::Fold(function, length) => {
                for (result, run) in results.iter_mut().zip(first.chunks(*length)) {
                    *result = earlier[run[0]];
                    for &slot in &run[1..] {
                        *result = function.exact([result, &earlier[slot], result]);
                    }
                }
            }
            Work::Softmax => softmax(earlier, first, results),
            Work::Layer(layer) => {
                for (group, results) in
                    first.chunks(layer.weights[0].len()).zip(results.chunks_mut(layer.biases.len()))
                {
                    layer.round(earlier, group, scratch);
                    layer.multiply(scratch, results);
                }
            }
            Work::Forest(forest) => {
                scratch.clear();
                scratch.extend(first.iter().map(|&slot| earlier[slot]));
                forest.sum_into(scratch, results);
            }
        }
    }
}

#[inline(always)]
fn softmax(slots: &[Lanes], logits: &[usize], shares: &mut [Lanes]) {
    let (mut highest, mut total) = (slots[logits[0]], [0.0; LANES]);
    for &logit in &logits[1..] {
        highest = Function::Greatest.exact([&highest, &slots[logit], &highest]);
    }
    for (share, &logit) in shares.iter_mut().zip(logits) {
        *share = Function::Exp
            .exact([&Function::Subtract.exact([&slots[logit], &highest, &highest]); 3]);
        total = Function::Add.exact([&total, share, share]);
    }
    let scale = Function::Divide.exact([&[1.0; LANES], &total, &total]);
    for share in shares {
        *share = Function::Multiply.exact([share, &scale, &scale]);
    }
}

impl Layer {
    fn new(dense: &Dense, form: Form) -> Self {
        let floats = |numbers: &[f64]| Vec::from_iter(numbers.iter().map(|&number| number as f32));
        let (precision, scaling, weights, steps, biases) = match dense.rounded.clone() {
            Some(low) if low.precision == Precision::Int8 || form == Form::Warp => {
                (low.precision, low.scaling, low.weights, low.steps, low.biases)
            }
            _ => (
                Precision::Fp32,
                Vec::new(),
                floats(&dense.weights),
                Vec::new(),
                floats(&dense.biases),
            ),
        };
        let group = |first: usize| {
            let of_input =
                |row: &[f32]| std::array::from_fn(|k| row.get(first + k).copied().unwrap_or(0.0));
            weights.chunks(biases.len()).map(of_input).collect()
        };
        Self {
            precision,
            scaling,
            weights: (0..biases.len()).step_by(NEURONS).map(group).collect(),
            steps,
            biases,
        }
    }

    /// Makes the numbers that the weights multiply.
    #[inline(always)]
    fn round(&self, slots: &[Lanes], inputs: &[usize], rounded: &mut Vec<Lanes>) {
        rounded.clear();
        for (at, &slot) in inputs.iter().enumerate() {
            let mut lanes = slots[slot];
            if let Some(&[factor, term]) = self.scaling.get(at) {
                lanes = Function::MultiplyAdd.exact([&lanes, &[factor; LANES], &[term; LANES]]);
            }
            match self.precision {
                Precision::Int8 => {
                    for x in &mut lanes {
                        *x = if *x > 0.0 { x.min(255.0).floor() } else { 0.0 };
                    }
                }
                Precision::Fp16 => lanes = lanes.map(to_half),
                Precision::Fp32 => {}
            }
            rounded.push(lanes);
        }
    }

    /// The sums of an INT8 layer are whole numbers that a float holds exactly.
    #[inline(always)]
    fn multiply(&self, inputs: &[Lanes], results: &mut [Lanes]) {
        for (group, (weights, results)) in
            self.weights.iter().zip(results.chunks_mut(NEURONS)).enumerate()
        {
            let (mut sums, first) = ([[0.0; LANES]; NEURONS], group * NEURONS);
            if self.steps.is_empty() {
                sums.iter_mut()
                    .zip(&self.biases[first..])
                    .for_each(|(sum, &bias)| *sum = [bias; LANES]);
            }
            let sums = accumulate(sums, weights, inputs);
            for (neuron, (result, sum)) in (first..).zip(results.iter_mut().zip(&sums)) {
                *result = match self.steps.get(neuron) {
                    Some(&step) => Function::MultiplyAdd.exact([
                        sum,
                        &[step; LANES],
                        &[self.biases[neuron]; LANES],
                    ]),
                    None => *sum,
                };
            }
        }
    }
}

#[inline(always)]
fn accumulate(
    sums: [Lanes; NEURONS],
    weights: &[[f32; NEURONS]],
    inputs: &[Lanes],
) -> [Lanes; NEURONS] {
    let [mut a, mut b, mut c, mut d] = sums;
    for (weights, x) in weights.iter().zip(inputs) {
        a = Function::MultiplyAdd.exact([x, &[weights[0]; LANES], &a]);
        b = Function::MultiplyAdd.exact([x, &[weights[1]; LANES], &b]);
        c = Function::MultiplyAdd.exact([x, &[weights[2]; LANES], &c]);
        d = Function::MultiplyAdd.exact([x, &[weights[3]; LANES], &d]);
    }
    [a, b, c, d]
}
