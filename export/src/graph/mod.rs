//! What the templates need of a graph: its tables, and the statements of its two forms.

mod forests;
mod layers;
mod statements;

use std::collections::BTreeSet;

use gainsmith_graph::{Form, Graph, Operation};
use minijinja::{Value, context};

/// With more products than this, a GPU loops over tables of weights.
const MOST_UNROLLED: usize = 1 << 15;

/// Which code is written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// A header's, which gives the same bits everywhere.
    Exact,
    /// That of the graph's author, which is the baseline of a benchmark.
    Plain,
}

pub(crate) fn values(graph: &Graph, style: Style) -> Value {
    let (nodes, spread) = (graph.nodes(), graph.spread());
    let products: usize =
        graph.layers().map(|(at, dense)| nodes[at].repeats() * dense.weights.len()).sum();
    let functions = nodes.iter().filter_map(|node| match node.operation {
        Operation::Map(function) | Operation::Fold(function, _) => Some(function.name()),
        _ => None,
    });
    let forests = nodes
        .iter()
        .enumerate()
        .filter_map(|(at, node)| Some(forests::Layout::new(at, node.forest()?, style)));
    let forests = Vec::from_iter(forests);
    let statements = |form| statements::of(graph, form, style, &forests);
    context! {
        words => graph.describe(),
        outputs => graph.outputs().len(),
        functions => Vec::from_iter(BTreeSet::from_iter(functions)),
        has_softmax => nodes.iter().any(|node| node.operation == Operation::Softmax),
        is_unrolled => (products <= MOST_UNROLLED).to_string(),
        layers => Vec::from_iter(graph.layers().map(|(at, dense)| layers::tables(at, dense, spread[at]))),
        forests => Vec::from_iter(forests.iter().map(forests::Layout::tables)),
        thread => statements(Form::Thread),
        warp => if spread.contains(&true) { statements(Form::Warp) } else { Vec::new() },
    }
}

/// The shortest C++ that reads back as this float.
fn float(number: impl Into<f64>) -> String {
    format!("{:?}f", number.into() as f32)
}
