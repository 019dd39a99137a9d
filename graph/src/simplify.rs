//! Folds scalings into the layers beside them, as a careful author would, and drops what no output needs.

use std::collections::BTreeSet;

use crate::Function::{Add, Divide, Multiply, MultiplyAdd, Subtract};
use crate::{Graph, Node, Operation, Value, whole};

impl Node {
    /// The number that its result at this position is a multiple of, with the factor and the term that is added.
    pub fn scaling(&self, at: usize) -> Option<(Value, [f64; 2])> {
        let Operation::Map(function) = self.operation else { return None };
        let operand =
            |n: usize| self.operands.get(n).map_or(Value::Constant(0.0), |operand| operand[at]);
        let (source, pair) = match (function, [0, 1, 2].map(|n| operand(n).constant())) {
            (Add, [None, Some(term), _]) => (0, [1.0, term]),
            (Add, [Some(term), None, _]) => (1, [1.0, term]),
            (Subtract, [None, Some(term), _]) => (0, [1.0, -term]),
            (Subtract, [Some(term), None, _]) => (1, [-1.0, term]),
            (Multiply | MultiplyAdd, [None, Some(factor), Some(term)]) => (0, [factor, term]),
            (Multiply | MultiplyAdd, [Some(factor), None, Some(term)]) => (1, [factor, term]),
            (Divide, [None, Some(divisor), _]) if divisor.abs() > 1e-30 => {
                (0, [divisor.recip(), 0.0])
            }
            _ => return None,
        };
        Some((operand(source), pair))
    }
}

impl Graph {
    /// Drops the nodes that no output needs.
    pub(crate) fn prune(&mut self) {
        let mut needed =
            BTreeSet::from_iter(self.outputs.iter().filter_map(|value| value.node()).chain([0]));
        for (at, node) in self.nodes.iter().enumerate().rev() {
            if needed.contains(&at) {
                needed.extend(node.operands.iter().flatten().filter_map(|value| value.node()));
            }
        }
        let places = Vec::from_iter((0..self.nodes.len()).map(|at| needed.range(..at).count()));
        let nodes = std::mem::take(&mut self.nodes).into_iter().enumerate();
        self.nodes = nodes.filter(|(at, _)| needed.contains(at)).map(|(_, node)| node).collect();
        let operands = self.nodes.iter_mut().flat_map(|node| &mut node.operands);
        operands.chain([&mut self.outputs]).for_each(|values| redirect(values, &places));
    }

    /// For each node, the number of nodes that read it. The outputs count as one more.
    pub(crate) fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.nodes.len()];
        for operands in self
            .nodes
            .iter()
            .map(|node| &node.operands[..])
            .chain([std::slice::from_ref(&self.outputs)])
        {
            let read =
                BTreeSet::from_iter(operands.iter().flatten().filter_map(|value| value.node()));
            read.into_iter().for_each(|node| readers[node] += 1);
        }
        readers
    }

    /// For each node, whether a layer comes before its results.
    pub(crate) fn follows_a_layer(&self) -> Vec<bool> {
        let mut follows = Vec::<bool>::new();
        for node in &self.nodes {
            let mut sources = node.operands.iter().flatten().filter_map(|value| value.node());
            follows.push(node.dense().is_some() || sources.any(|source| follows[source]));
        }
        follows
    }
}

pub(crate) fn simplified(mut graph: Graph) -> Graph {
    fold_into_earlier_layers(&mut graph);
    fold_into_later_layers(&mut graph);
    graph.prune();
    // A reciprocal differs from a quotient in the last bit, which only a threshold could notice.
    let jumps =
        |node: &Node| matches!(node.operation, Operation::Map(function) if function.jumps());
    if graph.forests().next().is_none() && !graph.nodes.iter().any(jumps) {
        for node in graph.nodes.iter_mut().filter(|node| node.operation == Operation::Map(Divide)) {
            let factors = (0..node.width()).map(|at| Some(Value::Constant(node.scaling(at)?.1[0])));
            if let Some(factors) = factors.collect() {
                (node.operation, node.operands[1]) = (Operation::Map(Multiply), factors);
            }
        }
    }
    graph
}

fn redirect(values: &mut [Value], places: &[usize]) {
    for value in values {
        if let Value::Of(node, _) = value {
            *node = places[*node as usize] as u32;
        }
    }
}

/// Folds a scaling into the layer whose only reader it is.
fn fold_into_earlier_layers(graph: &mut Graph) {
    let (mut readers, mut places) = (graph.readers(), Vec::from_iter(0..graph.nodes.len()));
    for at in 1..graph.nodes.len() {
        graph.nodes[at].operands.iter_mut().for_each(|operand| redirect(operand, &places));
        let node = &graph.nodes[at];
        let scalings: Option<(Vec<_>, Vec<_>)> =
            (0..node.width()).map(|at| node.scaling(at)).collect();
        let Some((sources, pairs)) = scalings else { continue };
        let Some(layer) = graph.whole(&sources).filter(|&layer| readers[layer] == 1) else {
            continue;
        };
        let Operation::Dense(dense) = &mut graph.nodes[layer].operation else { continue };
        let first = &pairs[..dense.outputs()];
        if dense.rounded.is_none() && pairs.chunks(first.len()).all(|repeat| repeat == first) {
            dense
                .weights
                .iter_mut()
                .zip(first.iter().cycle())
                .for_each(|(weight, [factor, _])| *weight *= factor);
            dense
                .biases
                .iter_mut()
                .zip(first)
                .for_each(|(bias, [factor, term])| *bias = *bias * factor + term);
            (places[at], readers[layer]) = (layer, readers[at]);
        }
    }
    redirect(&mut graph.outputs, &places);
}

/// Folds the scalings of a layer's inputs into it. The mean of a raw input is still subtracted first, since that may
/// take most of its digits.
fn fold_into_later_layers(graph: &mut Graph) {
    let (follows, ranges) = (graph.follows_a_layer(), whole::ranges(graph));
    let is_tame =
        |value: Value| value.node().is_some_and(|node| follows[node]) || ranges.of(value).is_some();
    for at in 1..graph.nodes.len() {
        let (earlier, later) = graph.nodes.split_at_mut(at);
        let (repeats, Node { operation, operands }) = (later[0].repeats(), &mut later[0]);
        let (Operation::Dense(dense), 1) = (operation, repeats) else { continue };
        let outputs = dense.outputs();
        for (value, weights) in operands[0].iter_mut().zip(dense.weights.chunks_mut(outputs)) {
            while let (Value::Of(node, k), None) = (*value, &dense.rounded)
                && let Some((source, [factor, term])) = earlier[node as usize].scaling(k as usize)
                && (term == 0.0 || is_tame(source))
            {
                for (weight, bias) in weights.iter_mut().zip(&mut dense.biases) {
                    (*weight, *bias) = (*weight * factor, *bias + *weight * term);
                }
                *value = source;
            }
        }
    }
}
