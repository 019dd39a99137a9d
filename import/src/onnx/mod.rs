//! Reads an ONNX graph by following a row through it.
//!
//! The nodes are taken in their order. Each value is a constant, a row on its way from the input, or the cause why it
//! is neither. So an operator is refused only if the output that is wanted depends on it.

mod attributes;
mod constants;
mod curves;
mod elements;
mod flow;
mod operators;
mod tensors;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;

use gainsmith_files::onnx::{Graph, Model, Node};
use gainsmith_files::{Error, Hint, Message, Source};

use self::constants::Constant;
use self::flow::{Flow, Input, Paths};
use self::tensors::Tensors;
use crate::Network;
use crate::network::layer_names;
use crate::reading::{Reading, Wiring};

/// The most nodes of a graph. A perceptron has a few for each layer.
const MAX_NODES: usize = 1000;

#[derive(Clone)]
enum Value {
    Constant(Rc<Constant>),
    Flow(Flow),
    /// The likeliest class, which an `ArgMax` chose.
    Label,
}

/// A value, or why it is none.
type Outcome = Result<Value, String>;

pub(crate) fn read(source: Source, key: Option<&str>) -> gainsmith_files::Result<Reading> {
    let path = source.path().to_owned();
    let Model { graph, opset_import, .. } = Model::read(source)?;
    let standard = opset_import.iter().find(|set| ["", "ai.onnx"].contains(&&set.domain[..]));
    let graph = graph.unwrap_or_default();
    let mut reader = Reader {
        tensors: Tensors::beside(&path),
        values: HashMap::new(),
        paths: Paths::default(),
        classes: Vec::new(),
        opset: standard.map_or(0, |set| set.version),
    };
    reader.read(&graph, key).map_err(|cause| Error::new(&path, cause))
}

struct Reader<'a> {
    tensors: Tensors,
    values: HashMap<&'a str, Outcome>,
    paths: Paths,
    /// As scikit-learn's graphs list them.
    classes: Vec<f64>,
    /// The version of ONNX's own operators.
    opset: i64,
}

impl<'a> Reader<'a> {
    fn read(&mut self, graph: &'a Graph, key: Option<&str>) -> Result<Reading, Message> {
        if [graph.node.len(), graph.input.len(), graph.output.len()]
            .iter()
            .any(|&count| count > MAX_NODES)
        {
            return Err(format!(
                "it has more than the limit of {MAX_NODES} nodes, inputs or outputs, so it is no small perceptron"
            ).into());
        }
        for input in &graph.input {
            self.values.insert(&input.name, Ok(Value::Flow(self.paths.input(input))));
        }
        for tensor in &graph.initializer {
            self.values.insert(&tensor.name, self.tensors.read(tensor).map(Value::from));
        }
        for node in &graph.node {
            let mut outcome = Some(self.run(node));
            for name in &node.output {
                let further = || Err(format!("{} has a further output that is used", title(node)));
                self.values.insert(name, outcome.take().unwrap_or_else(further));
            }
        }

        let (name, flow) = self.output(graph, key)?;
        let (inputs, steps) = self.paths.steps(&flow)?;
        let network = Network::fold(&steps)?;
        let classes = Vec::from_iter(self.classes.iter().map(|&class| class as i32));
        let are_usable = classes.len() == network.outputs().max(2)
            && classes.iter().map(|&class| f64::from(class)).eq(self.classes.iter().copied());
        if let Some(class) = classes
            .iter()
            .enumerate()
            .find_map(|(at, class)| (are_usable && classes[..at].contains(class)).then_some(class))
        {
            return Err(format!("it gives the class {class} to several outputs").into());
        }
        let place = |own: &Input| graph.input.iter().position(|input| input.name == own.name);
        let columns = column_names(&inputs, network.inputs());
        Ok(Reading {
            notes: Vec::from_iter(
                (graph.output.len() > 1).then(|| format!("taking its output `{name}`")),
            ),
            layers: layer_names(&steps),
            normalised_by: Default::default(),
            doubts: Vec::new(),
            wiring: Wiring::Recorded,
            reorders_inputs: !inputs.is_sorted_by_key(place),
            inputs: columns.unwrap_or_default(),
            classes: if are_usable { classes } else { Vec::new() },
            network,
        })
    }

    /// The only output that is no label, or the one that `key` names.
    fn output(&self, graph: &'a Graph, key: Option<&str>) -> Result<(&'a str, Flow), Message> {
        let all = Vec::from_iter(graph.output.iter().map(|output| &output.name[..]));
        let is_wanted = |name: &&str| match key {
            Some(key) => *name == key,
            None => all.len() == 1 || !matches!(self.value(name), Ok(Value::Label)),
        };
        match (&Vec::from_iter(all.iter().copied().filter(is_wanted))[..], key) {
            (&[name], _) => match self.value(name)? {
                Value::Flow(flow) => Ok((name, flow)),
                Value::Constant(_) => {
                    Err(format!("its output `{name}` does not depend on its input").into())
                }
                Value::Label => Err(format!(
                    "its output `{name}` is the class that an `ArgMax` chose: export the scores"
                )
                .into()),
            },
            (_, Some(key)) => Err(format!("has no output `{key}`, but {all:?}").into()),
            ([], _) => Err("has no output of scores".into()),
            (several, _) => {
                Err(Hint::ChooseGraphOutput.after(format!("has several outputs, {several:?}")))
            }
        }
    }

    fn value(&self, name: &str) -> Outcome {
        let missing =
            || Err(format!("this ONNX model is damaged: nothing gives `{name}` before it is used"));
        self.values.get(name).cloned().unwrap_or_else(missing)
    }
}

impl From<Constant> for Value {
    fn from(constant: Constant) -> Self {
        Self::Constant(Rc::new(constant))
    }
}

/// A name for each of so many columns, if the graph has several inputs or only one column. Those of a wide input `x`
/// are `x[0]`, `x[1]` and so on.
fn column_names(inputs: &[Input], columns: usize) -> Option<Vec<String>> {
    let widths = inputs.iter().try_fold(0_i64, |sum, input| sum.checked_add(input.width.max(1)));
    let names = inputs.iter().flat_map(|Input { name, width }| {
        (0..*width.max(&1))
            .map(move |at| if *width > 1 { format!("{name}[{at}]") } else { name.clone() })
    });
    (widths == Some(columns as i64) && (inputs.len() > 1 || columns == 1)).then(|| names.collect())
}

/// What a message calls a node.
fn title(node: &Node) -> String {
    let name = Some(&node.name).filter(|name| !name.is_empty()).or(node.output.first());
    format!("operator `{}` at node `{}`", node.op_type, name.map_or("", |name| name))
}
