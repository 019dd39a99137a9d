//! Chooses the precision of each layer.

use rayon::prelude::*;

use crate::{Function, Graph, Operation, Precision, Rounded, rounding, whole};

/// The most inputs of all layers together that are kept to calibrate on: 128 MiB.
const MOST_VALUES: usize = 1 << 24;

/// A graph, with each of its layers rounded in each way that suits it.
pub struct Calibration<'a> {
    graph: &'a Graph,
    layers: Vec<Choices>,
}

struct Choices {
    node: usize,
    /// The layer in INT8, if the graph was quantised so that this is exact.
    exact: Option<Rounded>,
    int8: Option<Rounded>,
    fp16: Option<Rounded>,
}

impl<'a> Calibration<'a> {
    /// Rounds each layer for these whole rows of inputs.
    pub fn new(graph: &'a Graph, rows: &[f64]) -> Self {
        let per_row: usize = graph.layers().map(|(at, _)| graph.nodes[at].operands[0].len()).sum();
        let stride = (rows.len() / graph.inputs() * per_row).div_ceil(MOST_VALUES).max(1);
        let rows = Vec::from_iter(rows.chunks(graph.inputs()).step_by(stride).flatten().copied());
        let (follows, ranges) = (graph.follows_a_layer(), whole::ranges(graph));
        let layers = Vec::from_iter(graph.layers().zip(graph.layer_inputs(&rows)));
        let layers = layers.into_par_iter().map(|((node, dense), inputs)| {
            let operand = &graph.nodes[node].operands[0];
            let bounds = |input: usize| {
                let mut all = operand
                    .iter()
                    .skip(input)
                    .step_by(dense.inputs())
                    .map(|&value| ranges.of(value));
                all.try_fold([f64::MAX, f64::MIN], |[low, high], range| {
                    Some([low.min(range?[0]), high.max(range?[1])])
                })
            };
            let bounds: Option<Vec<_>> = (0..dense.inputs()).map(bounds).collect();
            let is_raw =
                !operand.iter().filter_map(|value| value.node()).any(|source| follows[source]);
            let is_single = graph.nodes[node].repeats() == 1;
            Choices {
                node,
                exact: bounds.and_then(|bounds| rounding::exactly_in_int8(dense, &bounds)),
                int8: rounding::in_int8(dense, inputs.view()),
                fp16: is_single.then(|| rounding::in_fp16(dense, inputs.view(), is_raw)).flatten(),
            }
        });
        Self { graph, layers: layers.collect() }
    }

    /// The graph with every layer in this precision that can be.
    pub fn uniform(&self, precision: Precision) -> Graph {
        self.mixture(&vec![precision; self.layers.len()])
    }

    /// The graph with each layer in its precision, or else in fp32.
    pub fn mixture(&self, precisions: &[Precision]) -> Graph {
        let mut graph = self.graph.clone();
        for (choices, precision) in self.layers.iter().zip(precisions) {
            if let Operation::Dense(dense) = &mut graph.nodes[choices.node].operation {
                dense.rounded = match precision {
                    Precision::Int8 => choices.exact.as_ref().or(choices.int8.as_ref()).cloned(),
                    Precision::Fp16 => choices.fp16.clone(),
                    Precision::Fp32 => None,
                };
            }
        }
        join_int8_layers(&mut graph);
        graph
    }

    /// The cheapest mixture that `is_good` accepts, as far as changing one layer at a time finds it. That is fp32 if
    /// no other will do. A graph that was quantised already keeps its own quantisation.
    pub fn cheapest(&self, is_good: impl Fn(&Graph) -> bool) -> Graph {
        let is_quantised = self.graph.maps(Function::Nearest)
            || self.layers.iter().any(|layer| layer.exact.is_some());
        let mut order = Vec::from_iter(0..self.layers.len());
        let products = |at: usize| {
            let node = &self.graph.nodes[self.layers[at].node];
            node.operands[0].len() * node.width() / node.repeats()
        };
        order.sort_by_key(|&at| std::cmp::Reverse(products(at)));

        let mut chosen = vec![Precision::Fp32; order.len()];
        let mut best = self.mixture(&chosen);
        let mut consider = |layers: &[usize], precision: Precision| {
            let (mut trial, is_allowed) = (chosen.clone(), |at: usize| {
                !is_quantised || precision == Precision::Int8 && self.layers[at].exact.is_some()
            });
            layers.iter().filter(|&&at| is_allowed(at)).for_each(|&at| trial[at] = precision);
            let graph = self.mixture(&trial);
            if graph.cost().overall() < best.cost().overall() && is_good(&graph) {
                (best, chosen) = (graph, trial);
            }
        };
        // fp16 gains most for the least error. A small layer may pay only once its neighbours have changed.
        for precision in [Precision::Fp16, Precision::Int8] {
            consider(&order, precision);
            order.iter().chain(&order).for_each(|&at| consider(&[at], precision));
        }
        best
    }
}

/// Drops a ReLU before an INT8 layer, since cutting a number to a code does its work. If an INT8 layer stands before
/// that ReLU too, it gives the codes itself.
fn join_int8_layers(graph: &mut Graph) {
    let readers = graph.readers();
    for at in 1..graph.nodes.len() {
        let operand = &graph.nodes[at].operands[0];
        let (Some(relu), Some(source)) = (graph.whole(operand), graph.rectified(operand)) else {
            continue;
        };
        let Ok([earlier, middle, later]) = graph.nodes.get_disjoint_mut([source, relu, at]) else {
            continue;
        };
        let (Operation::Dense(first), Operation::Dense(second)) =
            (&mut earlier.operation, &mut later.operation)
        else {
            continue;
        };
        let is_only_reader =
            [readers[source], readers[relu]] == [1; 2] && first.outputs() == second.inputs();
        let is_int8 = |rounded: &&mut Rounded| rounded.precision == Precision::Int8;
        let Some(taker) = second.rounded.as_mut().filter(is_int8) else { continue };
        if !taker.scaling.iter().all(|&[_, term]| term < 1.0) {
            continue;
        }
        later.operands.clone_from(&middle.operands);
        if let Some(giver) = first.rounded.as_mut().filter(is_int8).filter(|_| is_only_reader) {
            for ((step, bias), [factor, term]) in
                giver.steps.iter_mut().zip(&mut giver.biases).zip(taker.scaling.drain(..))
            {
                (*step, *bias) = (*step * factor, bias.mul_add(factor, term));
            }
        }
    }
    graph.prune();
}
