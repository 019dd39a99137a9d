//! A graph's inputs, as the columns of a row.

use std::collections::HashSet;

use gainsmith_files::onnx::{Graph, Node, ValueInfo};
use gainsmith_graph::MAX_INPUTS;

use super::NOT_ONE_ROW;
use super::tensor::{Result, size_of_shape};

/// An input of the graph.
pub(super) struct Port<'a> {
    pub info: &'a ValueInfo,
    pub batch: Batch,
    /// The shape of one row's part.
    pub row: Vec<usize>,
}

/// The first axis of an input.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Batch {
    /// There is none: the input is one row.
    None,
    Fixed(usize),
    Any,
}

/// The nodes that these outputs need, in their order.
pub(super) fn needed<'a>(graph: &'a Graph, outputs: &[&'a str]) -> Vec<&'a Node> {
    let mut names = HashSet::<&str>::from_iter(outputs.iter().copied());
    let mut nodes = Vec::new();
    for node in graph.node.iter().rev() {
        if node.output.iter().any(|name| names.contains(&name[..])) {
            names.extend(node.input.iter().map(String::as_str));
            nodes.push(node);
        }
    }
    nodes.reverse();
    nodes
}

/// The inputs that these nodes and outputs read, in the order in which they first do.
pub(super) fn ports<'a>(
    graph: &'a Graph,
    nodes: &[&Node],
    outputs: &[&str],
) -> Result<Vec<Port<'a>>> {
    let mut taken =
        HashSet::<&str>::from_iter(graph.initializer.iter().map(|tensor| &tensor.name[..]));
    let read = nodes
        .iter()
        .flat_map(|node| &node.input)
        .map(String::as_str)
        .chain(outputs.iter().copied());
    let inputs = read.filter_map(|name| graph.input.iter().find(|input| input.name == name));
    let ports = inputs
        .filter(|input| taken.insert(&input.name))
        .map(|info| Port::new(info, graph))
        .collect::<Result<Vec<_>>>()?;
    if let Some(port) = ports.iter().find(|port| port.batch != ports[0].batch) {
        let [first, other] = [&ports[0], port].map(|port| &port.info.name);
        return Err(format!(
            "its inputs `{first}` and `{other}` do not have the same rows. If Keras's `export` made one of them of a \
             `Normalization` layer, the file lacks its numbers: put a `Rescaling` layer of the same numbers in its place. \
             {NOT_ONE_ROW}"
        ));
    }
    match ports.iter().map(Port::width).sum() {
        0 => Err("its outputs depend on no input".into()),
        1..=MAX_INPUTS => Ok(ports),
        width => Err(format!("it has {width} inputs, and the limit is {MAX_INPUTS}")),
    }
}

/// A name for each column, if the graph has several inputs or only one column. Those of a wide input `x` are `x[0]`,
/// `x[1]` and so on.
pub(super) fn column_names(ports: &[Port]) -> Vec<String> {
    let names = ports.iter().flat_map(|port @ Port { info: ValueInfo { name, .. }, .. }| {
        (0..port.width())
            .map(move |at| if port.width() > 1 { format!("{name}[{at}]") } else { name.clone() })
    });
    names.filter(|_| ports.len() > 1 || ports[0].width() == 1).collect()
}

impl<'a> Port<'a> {
    fn new(info: &'a ValueInfo, graph: &Graph) -> Result<Self> {
        let (batch, row) = match &info.shape().unwrap_or(vec![-1; 2])[..] {
            [] => (Batch::None, Vec::new()),
            &[length] if length > 1 => (Batch::None, vec![length]),
            [-1, -1] => (Batch::Any, vec![width_of_first_layer(graph).unwrap_or(-1)]),
            [-1, row @ ..] => (Batch::Any, row.to_vec()),
            [rows, row @ ..] => (Batch::Fixed(*rows as usize), row.to_vec()),
        };
        let row: Option<Vec<_>> =
            row.into_iter().map(|length| usize::try_from(length).ok()).collect();
        let row = row.ok_or_else(|| {
            format!("its input `{}` has no fixed length for a row. {NOT_ONE_ROW}", info.name)
        })?;
        size_of_shape(&row).map(|_| Self { info, batch, row })
    }

    pub fn width(&self) -> usize {
        self.row.iter().product()
    }
}

/// The inputs of the first product with stored weights, for a graph that does not state the width of its rows.
fn width_of_first_layer(graph: &Graph) -> Option<i64> {
    let layer = graph.node.iter().find(|node| ["Gemm", "MatMul"].contains(&&node.op_type[..]))?;
    let weights =
        graph.initializer.iter().find(|tensor| Some(&tensor.name) == layer.input.get(1))?;
    let is_transposed =
        layer.attribute.iter().any(|attribute| attribute.name == "transB" && attribute.i != 0);
    weights.dims.get(usize::from(is_transposed)).copied()
}
