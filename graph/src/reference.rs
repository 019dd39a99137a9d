//! A graph's function in double precision, with the weights that its layers had before any rounding.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use crate::{Graph, Node, Operation, Value};

/// The rows that go through the nodes together.
const BLOCK_ROWS: usize = 128;

impl Graph {
    /// The outputs for whole rows, row after row.
    pub fn reference(&self, rows: &[f64]) -> Vec<f64> {
        let block = |rows: &[f64]| gather(&self.trace(rows), &self.outputs).into_iter();
        rows.par_chunks(BLOCK_ROWS * self.inputs()).flat_map_iter(block).collect()
    }

    /// What each layer reads for whole rows, with a row for each time that it is applied.
    pub(crate) fn layer_inputs(&self, rows: &[f64]) -> Vec<Array2<f64>> {
        let mut all =
            Vec::from_iter(self.layers().map(|(_, dense)| Array2::zeros((0, dense.inputs()))));
        for trace in rows.chunks(BLOCK_ROWS * self.inputs()).map(|rows| self.trace(rows)) {
            for ((at, dense), inputs) in self.layers().zip(&mut all) {
                let read = regrouped(gather(&trace, &self.nodes[at].operands[0]), dense.inputs());
                inputs.append(Axis(0), read.view()).expect("the rows are equally long");
            }
        }
        all
    }

    /// The results of each node, with a row for each row.
    fn trace(&self, rows: &[f64]) -> Vec<Array2<f64>> {
        let width = self.inputs();
        let mut trace = vec![Array2::from_shape_fn((rows.len() / width, width), |(row, at)| {
            rows[row * width + at]
        })];
        for node in &self.nodes[1..] {
            trace.push(results(node, &trace));
        }
        trace
    }
}

/// The results of a node whose operands are all constants.
pub(crate) fn of_constants(node: &Node) -> Vec<f64> {
    results(node, &[Array2::zeros((1, 0))]).into_iter().collect()
}

fn gather(trace: &[Array2<f64>], values: &[Value]) -> Array2<f64> {
    Array2::from_shape_fn((trace[0].nrows(), values.len()), |(row, at)| match values[at] {
        Value::Constant(number) => number,
        Value::Of(node, at) => trace[node as usize][(row, at as usize)],
    })
}

/// The same numbers in rows of another length.
fn regrouped(numbers: Array2<f64>, length: usize) -> Array2<f64> {
    let shape = (numbers.len() / length, length);
    numbers.into_shape_clone(shape).expect("a graph's operands are whole groups")
}

fn results(node: &Node, trace: &[Array2<f64>]) -> Array2<f64> {
    let mut operands = Vec::from_iter(node.operands.iter().map(|operand| gather(trace, operand)));
    let mut first = operands.remove(0);
    match &node.operation {
        Operation::Input(_) => first,
        Operation::Map(function) => {
            let [second, third] = [0, 1].map(|at| operands.get(at).unwrap_or(&first));
            Zip::from(&first)
                .and(second)
                .and(third)
                .map_collect(|&a, &b, &c| function.reference([a, b, c]))
        }
        Operation::Fold(function, length) => {
            let fold = |run: ArrayView1<f64>| {
                run.iter().skip(1).fold(run[0], |a, &b| function.reference([a, b, 0.0]))
            };
            regrouped(
                regrouped(first, *length).map_axis(Axis(1), fold).insert_axis(Axis(1)),
                node.width(),
            )
        }
        Operation::Softmax => {
            for mut row in first.rows_mut() {
                let highest = row.fold(f64::NEG_INFINITY, |a, &b| a.max(b));
                row.mapv_inplace(|logit| libm::exp(logit - highest));
                row /= row.sum();
            }
            first
        }
        Operation::Dense(dense) => {
            let weights = ArrayView2::from_shape((dense.inputs(), dense.outputs()), &dense.weights);
            let sums =
                regrouped(first, dense.inputs()).dot(&weights.expect("the weights are a matrix"));
            regrouped(sums + ArrayView1::from(&dense.biases), node.width())
        }
        Operation::Forest(forest) => {
            let mut sums = Array2::from_shape_fn((first.nrows(), node.width()), |(_, at)| {
                forest.bases[at].into()
            });
            for tree in &forest.trees {
                for (sum, row) in sums.column_mut(tree.output).iter_mut().zip(first.rows()) {
                    *sum += f64::from(tree.leaf(|feature| row[feature] as f32));
                }
            }
            sums
        }
    }
}
