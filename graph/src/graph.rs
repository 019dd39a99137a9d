//! The graph itself, and its limits.

use serde::{Deserialize, Serialize};

use crate::{Dense, Forest, Function, Precision};

/// The most inputs of a graph, and the most outputs.
pub const MAX_INPUTS: usize = 1024;
const MAX_NODES: usize = 4096;
/// The most operands of all nodes together.
const MAX_OPERANDS: usize = 1 << 18;
/// The most products of all layers together.
const MAX_PRODUCTS: usize = 1 << 22;
/// The most nodes of all trees together.
const MAX_TREE_NODES: usize = 1 << 19;

/// One number of a row's computation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    /// The same number for every row.
    Constant(f64),
    /// The position of a node, and that of the number among its results.
    Of(u32, u32),
}

/// What a node does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operation {
    /// Gives the row's inputs, of which there are so many. It is the first node, and no other is.
    Input(usize),
    /// Applies a function to the numbers at each position of its operands.
    Map(Function),
    /// Folds each run of so many numbers into one, from the first to the last.
    Fold(Function, usize),
    /// Turns logits into probabilities.
    Softmax,
    /// A dense layer.
    Dense(Dense),
    /// A forest.
    Forest(Forest),
}

/// An operation, and the numbers that it takes. Slices, concatenations and other moves of numbers need no node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// What it does.
    pub operation: Operation,
    /// A list for each operand of a function, and one list for any other operation.
    pub operands: Vec<Vec<Value>>,
}

/// A function of one row. Each node reads only those before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Graph {
    pub(crate) nodes: Vec<Node>,
    pub(crate) outputs: Vec<Value>,
}

#[derive(Deserialize)]
pub(crate) struct Unchecked {
    pub nodes: Vec<Node>,
    pub outputs: Vec<Value>,
}

impl Value {
    /// The number, if it is a constant.
    pub fn constant(self) -> Option<f64> {
        if let Self::Constant(number) = self { Some(number) } else { None }
    }

    /// The node that gives it, unless it is a constant.
    pub fn node(self) -> Option<usize> {
        if let Self::Of(node, _) = self { Some(node as usize) } else { None }
    }
}

impl Node {
    /// The number of its results.
    pub fn width(&self) -> usize {
        let given = self.operands.first().map_or(0, Vec::len);
        match &self.operation {
            Operation::Input(width) => *width,
            Operation::Map(_) | Operation::Softmax => given,
            Operation::Fold(_, length) => given / length,
            Operation::Dense(dense) => self.repeats() * dense.outputs(),
            Operation::Forest(forest) => forest.bases.len(),
        }
    }

    /// Its layer, if it is one.
    pub fn dense(&self) -> Option<&Dense> {
        if let Operation::Dense(dense) = &self.operation { Some(dense) } else { None }
    }

    /// Its forest, if it is one.
    pub fn forest(&self) -> Option<&Forest> {
        if let Operation::Forest(forest) = &self.operation { Some(forest) } else { None }
    }

    /// The number of times that a layer is applied to one row.
    pub fn repeats(&self) -> usize {
        self.dense().map_or(1, |dense| self.operands[0].len() / dense.inputs())
    }

    fn check(&self, is_first: bool) -> Result<(), String> {
        let given = self.operands.first().map_or(0, Vec::len);
        let (operands, group) = match &self.operation {
            Operation::Input(width) if is_first && (1..=MAX_INPUTS).contains(width) => (0, 1),
            Operation::Input(width) if is_first => {
                return Err(format!("it has {width} inputs, and the limit is 1 to {MAX_INPUTS}"));
            }
            Operation::Map(function) if !is_first => (function.arity(), 1),
            Operation::Fold(function, length) if !is_first && function.arity() == 2 => (1, *length),
            Operation::Softmax if !is_first => (1, 1),
            Operation::Dense(dense) if !is_first => (1, dense.check().map(|()| dense.inputs())?),
            Operation::Forest(forest) if !is_first => (1, forest.check(given).map(|()| 1)?),
            _ => return Err("its operations are out of order".into()),
        };
        let fits = |operand: &Vec<Value>| {
            given > 0 && operand.len() == given && given.checked_rem(group) == Some(0)
        };
        let is_sound =
            self.operands.len() == operands && self.operands.iter().all(fits) && self.width() > 0;
        if is_sound { Ok(()) } else { Err("an operation does not suit its operands".into()) }
    }
}

/// Fails if these nodes are past a limit.
pub(crate) fn check_size(nodes: &[Node]) -> Result<(), String> {
    let products =
        |node: &Node| node.dense().map_or(0, |dense| node.operands[0].len() * dense.outputs());
    let tree_nodes = |node: &Node| node.forest().map_or(0, Forest::size);
    let operands =
        |node: &Node| node.operands.iter().map(Vec::len).sum::<usize>().max(node.width());
    let sizes = [
        (nodes.len(), MAX_NODES, "operations"),
        (nodes.iter().map(operands).sum(), MAX_OPERANDS, "operands for a row"),
        (nodes.iter().map(products).sum(), MAX_PRODUCTS, "products for a row"),
        (nodes.iter().map(tree_nodes).sum(), MAX_TREE_NODES, "nodes in its trees"),
    ];
    match sizes.into_iter().find(|(size, limit, _)| size > limit) {
        Some((_, limit, things)) => Err(format!("it has more than the limit of {limit} {things}")),
        None => Ok(()),
    }
}

impl TryFrom<Unchecked> for Graph {
    type Error = String;

    fn try_from(Unchecked { nodes, outputs }: Unchecked) -> Result<Self, String> {
        if nodes.is_empty() || !(1..=MAX_INPUTS).contains(&outputs.len()) {
            return Err(format!(
                "it has {} outputs, and the limit is 1 to {MAX_INPUTS}",
                outputs.len()
            ));
        }
        let check = |values: &[Value], earlier: &[Node]| {
            values.iter().try_for_each(|value| match *value {
                Value::Constant(number) if (number as f32).is_finite() => Ok(()),
                Value::Constant(_) => Err("it holds a number that is not finite"),
                Value::Of(node, at)
                    if earlier
                        .get(node as usize)
                        .is_some_and(|node| (at as usize) < node.width()) =>
                {
                    Ok(())
                }
                Value::Of(..) => Err("it reads a number that nothing gives"),
            })
        };
        for (at, node) in nodes.iter().enumerate() {
            node.check(at == 0)?;
            node.operands.iter().try_for_each(|operand| check(operand, &nodes[..at]))?;
        }
        check(&outputs, &nodes)?;
        check_size(&nodes).map(|()| Self { nodes, outputs })
    }
}

impl Graph {
    /// The nodes, of which the first gives the inputs.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The numbers in a row that it reads.
    pub fn inputs(&self) -> usize {
        self.nodes[0].width()
    }

    /// The numbers that it gives for a row.
    pub fn outputs(&self) -> &[Value] {
        &self.outputs
    }

    /// Each dense layer, with the position of its node.
    pub fn layers(&self) -> impl Iterator<Item = (usize, &Dense)> {
        self.nodes.iter().enumerate().filter_map(|(at, node)| Some((at, node.dense()?)))
    }

    /// Each forest.
    pub fn forests(&self) -> impl Iterator<Item = &Forest> {
        self.nodes.iter().filter_map(Node::forest)
    }

    /// Whether any layer has this precision.
    pub fn has_layer_in(&self, precision: Precision) -> bool {
        self.layers().any(|(_, dense)| dense.precision() == precision)
    }

    /// Whether any node maps this function.
    pub fn maps(&self, function: Function) -> bool {
        self.nodes.iter().any(|node| node.operation == Operation::Map(function))
    }

    /// Whether it takes NaN for a missing input.
    pub fn takes_missing(&self) -> bool {
        self.forests().next().is_some() || self.maps(Function::IsMissing)
    }

    /// The node whose results these values are, all of them and in order.
    pub fn whole(&self, values: &[Value]) -> Option<usize> {
        let node = values.first()?.node()?;
        let results = (0..self.nodes[node].width()).map(|at| Value::Of(node as u32, at as u32));
        values.iter().copied().eq(results).then_some(node)
    }

    /// The node whose ReLU these values are, all of them and in order.
    pub fn rectified(&self, values: &[Value]) -> Option<usize> {
        let node = &self.nodes[self.whole(values)?];
        (node.operation == Operation::Map(Function::Relu)).then(|| self.whole(&node.operands[0]))?
    }

    /// The number of its inputs, and then the neurons of each layer.
    pub fn shape(&self) -> Vec<usize> {
        [self.inputs()].into_iter().chain(self.layers().map(|(_, dense)| dense.outputs())).collect()
    }

    /// Its parts in words, as in `a graph of 12 inputs and 1 output, with layers of 32, 32, 1`.
    pub fn describe(&self) -> String {
        let count = |count: usize, thing: &str| {
            format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
        };
        let widths = Vec::from_iter(self.shape()[1..].iter().map(usize::to_string));
        let depths = Vec::from_iter(
            self.forests().flat_map(|forest| &forest.trees).map(|tree| tree.depth()),
        );
        let layers =
            (!widths.is_empty()).then(|| format!(", with layers of {}", widths.join(", ")));
        let trees = depths
            .iter()
            .max()
            .map(|depth| format!(", with {} of depth up to {depth}", count(depths.len(), "tree")));
        let kind = if trees.is_some() && layers.is_none() { "forest" } else { "graph" };
        let (inputs, outputs) =
            (count(self.inputs(), "input"), count(self.outputs.len(), "output"));
        format!(
            "a {kind} of {inputs} and {outputs}{}",
            String::from_iter(layers.into_iter().chain(trees))
        )
    }
}
