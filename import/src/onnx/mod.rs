//! Reads an ONNX graph, operation by operation.
//!
//! The graph is run on a small batch. The numbers of its first row are those of a [`Builder`], and the others are
//! unknown. So whatever an exporter computes from shapes and weights becomes a constant, and an output that stays unknown
//! shows that the graph mixes its rows.

mod call;
mod elements;
mod elementwise;
mod moves;
mod ports;
mod products;
mod quantisers;
mod reductions;
mod stored;
mod tensor;
#[cfg(test)]
mod tests;
mod trace;
mod trees;
mod windows;

use std::path::Path;

use gainsmith_files::onnx::{Graph, Model, Node};
use gainsmith_files::{Error, Source};
use gainsmith_graph::{Builder, Function, Operation, Value};

use self::elements::Element;
use self::ports::{Batch, Port};
use self::stored::Store;
use self::tensor::{Number, Result, Tensor};
use self::trace::{Item, Trace};
use crate::Reading;

/// The most nodes of a graph.
const MAX_NODES: usize = 5000;
const NOT_ONE_ROW: &str = "gainsmith takes a function of one row of a fixed length. Export the networks that a graph network \
                           applies to each node or edge, or one step of a recurrent cell, and loop over them in your kernel";

/// What is to be read of a file.
struct Subject<'a> {
    path: &'a Path,
    graph: &'a Graph,
    opset: i64,
    outputs: Vec<&'a str>,
    nodes: Vec<&'a Node>,
    ports: Vec<Port<'a>>,
}

pub(crate) fn read(source: Source, key: Option<&str>) -> gainsmith_files::Result<Reading> {
    let path = source.path().to_owned();
    let Model { graph, opset_import, .. } = Model::read(source)?;
    let standard = opset_import.iter().find(|set| ["", "ai.onnx"].contains(&&set.domain[..]));
    let (graph, opset) = (graph.unwrap_or_default(), standard.map_or(0, |set| set.version));
    Subject::new(&path, &graph, opset, key)
        .and_then(|subject| subject.read())
        .map_err(|cause| Error::new(&path, cause))
}

impl<'a> Subject<'a> {
    fn new(path: &'a Path, graph: &'a Graph, opset: i64, key: Option<&'a str>) -> Result<Self> {
        if [graph.node.len(), graph.input.len(), graph.output.len()]
            .iter()
            .any(|&count| count > MAX_NODES)
        {
            return Err(format!(
                "it has more than the limit of {MAX_NODES} nodes, inputs or outputs"
            ));
        }
        let all = Vec::from_iter(graph.output.iter().map(|output| &output.name[..]));
        let outputs = match key {
            Some(key) if !all.contains(&key) => {
                return Err(format!("has no output `{key}`, but {all:?}"));
            }
            Some(key) => vec![key],
            None => all,
        };
        let nodes = ports::needed(graph, &outputs);
        Ok(Self {
            path,
            graph,
            opset,
            ports: ports::ports(graph, &nodes, &outputs)?,
            outputs,
            nodes,
        })
    }

    fn read(&self) -> Result<Reading> {
        let mixes = || {
            format!("its outputs for one row depend on the other rows of a batch. {NOT_ONE_ROW}")
        };
        let reading = match self.ports[0].batch {
            Batch::None => self.trace(1)?,
            Batch::Fixed(rows) => self.trace(rows)?,
            Batch::Any => match self.trace(2) {
                Ok(Some(first)) => self.trace(3)?.filter(|other| other.graph == first.graph),
                Ok(None) => None,
                // An exporter may have written the size of its example into a shape.
                Err(cause) => self.trace(1).map_err(|_| cause)?,
            },
        };
        let listed =
            |port: &Port| self.graph.input.iter().position(|input| input.name == port.info.name);
        let reorders_inputs = !self.ports.is_sorted_by_key(listed);
        Ok(Reading {
            inputs: ports::column_names(&self.ports),
            reorders_inputs,
            ..reading.ok_or_else(mixes)?
        })
    }

    /// Runs the graph on a batch of so many rows. Gives `None` if it mixes them.
    fn trace(&self, rows: usize) -> Result<Option<Reading>> {
        let builder = &Builder::new(self.ports.iter().map(Port::width).sum());
        let (items, classes, probabilities) = Default::default();
        let mut trace = Trace {
            builder,
            store: Store::beside(self.path),
            items,
            opset: self.opset,
            classes,
            probabilities,
        };
        for tensor in &self.graph.initializer {
            trace.items.insert(&tensor.name, trace.store.read(tensor).map(Item::Tensor));
        }
        let inputs = builder.inputs();
        let mut columns = inputs.values().iter().copied().map(Some);
        for port in &self.ports {
            let shape = Vec::from_iter(
                (port.batch != Batch::None)
                    .then_some(rows)
                    .into_iter()
                    .chain(port.row.iter().copied()),
            );
            let numbers = columns
                .by_ref()
                .take(port.width())
                .chain(std::iter::repeat(None))
                .take(rows.saturating_mul(port.width()));
            let tensor = Tensor::new(&shape, Element::of(port.info.element().into()), numbers)?;
            trace.items.insert(&port.info.name, Ok(Item::Tensor(tensor)));
        }
        self.nodes.iter().try_for_each(|node| trace.add(node))?;

        let (mut outputs, mut names) = (Vec::<Number>::new(), Vec::new());
        for &name in &self.outputs {
            if let Item::Tensor(tensor) = trace.item(name)? {
                let has_rows = rows == 1 || tensor.shape().first() == Some(&rows);
                outputs.extend(
                    tensor
                        .numbers
                        .iter()
                        .take(tensor.numbers.len() / rows)
                        .map(|number| number.filter(|_| has_rows)),
                );
                outputs.extend((!has_rows).then_some(None));
                names.push(name);
            }
        }
        if names.is_empty() {
            return Err("its output is the class that it chose: export the scores".into());
        }
        let Some(values) = outputs.iter().copied().collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let graph = builder.finish(&builder.vector(values))?;
        let is_classifier = outputs == trace.probabilities || gives_probabilities(&graph);
        let classes = usable_classes(&trace.classes, outputs.len().max(2))?;
        let notes = (self.graph.output.len() > 1)
            .then(|| format!("taking its outputs `{}`", names.join("`, `")));
        let classes = if is_classifier { classes } else { Vec::new() };
        Ok(Some(Reading {
            classes,
            notes: Vec::from_iter(notes),
            ..Reading::new(graph, is_classifier)
        }))
    }
}

/// Whether the outputs are a softmax, one sigmoid, or the two probabilities that scikit-learn makes of that.
fn gives_probabilities(graph: &gainsmith_graph::Graph) -> bool {
    let node = |value: Value| value.node().map(|node| &graph.nodes()[node]);
    let is_sigmoid =
        |value| node(value).is_some_and(|node| node.operation == Operation::Map(Function::Sigmoid));
    match *graph.outputs() {
        [only] => is_sigmoid(only),
        [first @ Value::Of(_, at), second] if is_sigmoid(second) => {
            node(first).and_then(|node| node.scaling(at as usize)) == Some((second, [-1.0, 1.0]))
        }
        _ => graph
            .whole(graph.outputs())
            .is_some_and(|node| graph.nodes()[node].operation == Operation::Softmax),
    }
}

/// The classes that a graph lists, if they are so many whole numbers.
fn usable_classes(listed: &[f64], count: usize) -> Result<Vec<i32>> {
    let classes = Vec::from_iter(listed.iter().map(|&class| class as i32));
    if classes.len() != count
        || classes.iter().map(|&class| f64::from(class)).ne(listed.iter().copied())
    {
        return Ok(Vec::new());
    }
    match (0..count).find(|&at| classes[..at].contains(&classes[at])) {
        Some(at) => Err(format!("it gives the class {} to several outputs", classes[at])),
        None => Ok(classes),
    }
}
