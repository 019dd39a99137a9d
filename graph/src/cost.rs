//! Where a warp keeps each node's results, and what a row costs on a GPU.

use serde::Serialize;

use crate::{Form, Graph, Node, Operation, Precision, Value};

/// The time of an `mma` for 32 rows, in instructions.
const MMA: f64 = 13.0;
/// The instructions that move a word between the lanes of a quad.
const MOVE: f64 = 4.0;
/// The instructions of one step down a tree.
const STEP: f64 = 16.0;

/// An estimate of the instructions that a row takes on an NVIDIA GPU. `gainsmith bench` measures the time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Cost {
    /// In one thread.
    pub thread: f64,
    /// With a whole warp on tensor cores.
    pub warp: f64,
}

impl Cost {
    /// The figure by which mixtures are ranked. Either form counts alike.
    pub fn overall(self) -> f64 {
        (self.thread * self.warp).sqrt()
    }
}

impl Graph {
    /// For each node, whether a warp holds its results spread over the lanes of each quad, as tensor cores leave them.
    /// Those are the rounded layers, and the functions of their whole results.
    pub fn spread(&self) -> Vec<bool> {
        let mut spread = Vec::<bool>::new();
        for node in &self.nodes {
            let is_spread =
                |operand: &Vec<Value>| self.whole(operand).is_some_and(|source| spread[source]);
            let is_uniform = |operand: &Vec<Value>| {
                operand.iter().all(|value| value.node().is_none() && *value == operand[0])
            };
            spread.push(match &node.operation {
                Operation::Dense(dense) => dense.rounded.is_some() && node.repeats() == 1,
                Operation::Map(_) => {
                    node.operands.iter().any(is_spread)
                        && node
                            .operands
                            .iter()
                            .all(|operand| is_spread(operand) || is_uniform(operand))
                }
                _ => false,
            });
        }
        spread
    }

    /// For each node, whether its results are spread and must also come to each row's own thread.
    pub fn collected(&self) -> Vec<bool> {
        let (spread, mut collected) = (self.spread(), vec![false; self.nodes.len()]);
        let reads = self.nodes.iter().zip(&spread).flat_map(|(node, &is_spread)| {
            node.operands.iter().filter(move |operand| !is_spread || self.whole(operand).is_none())
        });
        for source in reads.chain([&self.outputs]).flatten().filter_map(|value| value.node()) {
            collected[source] = spread[source];
        }
        collected
    }

    /// The cost of a row.
    pub fn cost(&self) -> Cost {
        let (spread, collected) = (self.spread(), self.collected());
        let in_warp = |(at, node): (usize, &Node)| {
            let is_in_place = node
                .operands
                .first()
                .and_then(|operand| self.whole(operand))
                .is_some_and(|source| spread[source]);
            let moves =
                if collected[at] && node.width() > 2 { MOVE * node.width() as f64 } else { 0.0 };
            moves
                + instructions(
                    node,
                    if spread[at] { Form::Warp } else { Form::Thread },
                    is_in_place,
                )
        };
        Cost {
            thread: self
                .nodes
                .iter()
                .map(|node| instructions(node, Form::Thread, true))
                .sum::<f64>()
                .max(1.0),
            warp: self.nodes.iter().enumerate().map(in_warp).sum::<f64>().max(1.0),
        }
    }
}

/// `is_in_place` tells whether a layer's inputs are spread already.
fn instructions(node: &Node, form: Form, is_in_place: bool) -> f64 {
    let given = node.operands.first().map_or(0, Vec::len) as f64;
    let dense = match &node.operation {
        Operation::Input(_) => return 0.0,
        Operation::Map(function) | Operation::Fold(function, _) => {
            return given * function.cost() as f64;
        }
        Operation::Softmax => return given * 20.0,
        Operation::Forest(forest) => {
            return forest.trees.iter().map(|tree| STEP * tree.depth() as f64).sum();
        }
        Operation::Dense(dense) => dense,
    };
    let (inputs, outputs) = (dense.inputs() as f64, dense.outputs() as f64);
    let scaling = dense.rounded.as_ref().map_or(0, |rounded| rounded.scaling.len()) as f64;
    let on_tensor_cores = |per_word: f64| {
        let words = (inputs / (4.0 * per_word)).ceil();
        0.5 * MMA * words * (outputs / 8.0).ceil()
            + if is_in_place { 0.0 } else { 4.0 * MOVE * words }
    };
    node.repeats() as f64
        * match (dense.precision(), form) {
            // A dp4a takes as long as two multiply-adds.
            (Precision::Int8, Form::Thread) => {
                scaling + inputs + 2.0 * outputs * (1.0 + (inputs / 4.0).ceil())
            }
            (Precision::Int8, Form::Warp) => {
                scaling + inputs + 3.0 * outputs + on_tensor_cores(4.0)
            }
            (Precision::Fp16, Form::Warp) => scaling + on_tensor_cores(2.0),
            _ => inputs * outputs,
        }
}
