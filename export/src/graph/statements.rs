//! A graph's nodes as C++ statements. Node n leaves its results in `vn`, or in `sn` if they are spread over a warp.

use gainsmith_graph::{Dense, Form, Function, Graph, Node, Operation, Precision, Value};

use super::forests::Layout;
use super::{Style, float};

/// The items of a list on one line.
const ITEMS: usize = 8;

struct Writer<'a> {
    graph: &'a Graph,
    spread: Vec<bool>,
    lines: Vec<String>,
    lists: usize,
}

/// The body of a function that reads `v0` and writes `y`.
pub(super) fn of(graph: &Graph, form: Form, style: Style, forests: &[Layout]) -> Vec<String> {
    let in_warp =
        |flags: Vec<bool>| Vec::from_iter(flags.into_iter().map(|flag| flag && form == Form::Warp));
    let (mut writer, collected) = (
        Writer { graph, spread: in_warp(graph.spread()), lines: Vec::new(), lists: 0 },
        in_warp(graph.collected()),
    );
    for (at, node) in graph.nodes().iter().enumerate().skip(1) {
        match forests.iter().find(|forest| forest.node == at) {
            Some(forest) => {
                let inputs = Vec::from_iter(node.operands[0].iter().copied().map(number));
                writer.lines.extend(forest.statements(&inputs, &format!("v{at}")));
            }
            None if writer.spread[at] => writer.in_warp(at, node),
            None => writer.in_thread(at, node),
        }
        if collected[at] {
            writer.lines.extend([
                format!("float v{at}[{}];", node.width()),
                format!("collect(s{at}, v{at});"),
            ]);
        }
    }
    let outputs = writer.each(graph.outputs());
    writer.repeat(graph.outputs().len(), &format!("y[k] = {outputs};"));
    if style == Style::Exact {
        let witness = witness(graph).filter(|&node| !writer.spread[node]);
        writer.lines.push(
            witness.map_or("return false;".into(), |node| {
                format!("return math::is_finite(v{node}[0]);")
            }),
        );
    }
    writer.lines
}

/// A layer in float that reads every input, or a multiple of it. Its neurons are finite only if all inputs are.
fn witness(graph: &Graph) -> Option<usize> {
    let origin = |mut value: Value| {
        while let Value::Of(node, at) = value
            && let Some((source, _)) = graph.nodes()[node as usize].scaling(at as usize)
        {
            value = source;
        }
        value
    };
    let (at, dense) = graph.layers().next()?;
    let origins = Vec::from_iter(
        graph.nodes()[at].operands[0].iter().take(dense.inputs()).copied().map(origin),
    );
    (dense.precision() != Precision::Int8 && graph.whole(&origins) == Some(0)).then_some(at)
}

fn number(value: Value) -> String {
    match value {
        Value::Constant(number) => float(number),
        Value::Of(node, at) => format!("v{node}[{at}]"),
    }
}

fn call(function: Function, operands: impl IntoIterator<Item = String>) -> String {
    format!("math::{}({})", function.name(), Vec::from_iter(operands).join(", "))
}

impl Writer<'_> {
    fn in_thread(&mut self, at: usize, node: &Node) {
        let (width, first) = (node.width(), &node.operands[0]);
        self.lines.push(format!("float v{at}[{width}];"));
        match &node.operation {
            Operation::Map(function) => {
                let operands =
                    Vec::from_iter(node.operands.iter().map(|operand| self.each(operand)));
                self.repeat(width, &format!("v{at}[k] = {};", call(*function, operands)));
            }
            Operation::Fold(function, length) => {
                let all = self.array(first);
                let (result, next) = (format!("v{at}[k / {length}]"), format!("({all})[k]"));
                let folded = call(*function, [result.clone(), next.clone()]);
                self.repeat(
                    first.len(),
                    &format!("{result} = k % {length} == 0 ? {next} : {folded};"),
                );
            }
            Operation::Softmax => {
                let logits = self.array(first);
                self.lines.push(format!("softmax<{width}>({logits}, v{at});"));
            }
            Operation::Dense(dense) => {
                let (all, inputs, outputs) = (self.array(first), dense.inputs(), dense.outputs());
                match node.repeats() {
                    1 => self.lines.push(format!("dense<layer{at}>({all}, v{at});")),
                    repeats => self.repeat(
                        repeats,
                        &format!("dense<layer{at}>({all} + {inputs} * k, v{at} + {outputs} * k);"),
                    ),
                }
            }
            Operation::Input(_) | Operation::Forest(_) => {}
        }
    }

    fn in_warp(&mut self, at: usize, node: &Node) {
        let length = node.width().next_multiple_of(8);
        self.lines.push(format!("[[maybe_unused]] float s{at}[{length}];"));
        match &node.operation {
            Operation::Dense(dense) => {
                let (source, inputs) = self.layer_inputs(dense, &node.operands[0]);
                self.lines
                    .push(format!("warp_dense<fragments{at}, from::{source}>({inputs}, s{at});"));
            }
            Operation::Map(function) => {
                let operand = |operand: &Vec<Value>| {
                    self.graph
                        .whole(operand)
                        .map_or(number(operand[0]), |node| format!("s{node}[k]"))
                };
                self.repeat(
                    length,
                    &format!("s{at}[k] = {};", call(*function, node.operands.iter().map(operand))),
                );
            }
            _ => {}
        }
    }

    /// Where a layer on tensor cores finds its inputs, and their array.
    fn layer_inputs(&mut self, dense: &Dense, inputs: &[Value]) -> (&'static str, String) {
        let rectifies = dense.rounded.as_ref().is_some_and(|rounded| rounded.scaling.is_empty());
        match (
            self.graph.whole(inputs).filter(|&node| self.spread[node]),
            self.graph.rectified(inputs).filter(|_| rectifies),
        ) {
            (Some(_), Some(before)) => ("spread_relu", format!("s{before}")),
            (Some(node), None) => ("spread", format!("s{node}")),
            (None, _) => ("thread", self.array(inputs)),
        }
    }

    fn repeat(&mut self, count: usize, statement: &str) {
        self.lines.extend([
            "GAINSMITH_UNROLL".into(),
            format!("for (int k = 0; k < {count}; ++k) {statement}"),
        ]);
    }

    /// The C++ for the k-th of these numbers.
    fn each(&mut self, values: &[Value]) -> String {
        match run(values) {
            _ if values.iter().all(|value| *value == values[0]) => number(values[0]),
            Some((node, 0)) => format!("v{node}[k]"),
            Some((node, first)) => format!("v{node}[{first} + k]"),
            None => format!("{}[k]", self.array(values)),
        }
    }

    /// The C++ for a pointer to these numbers, which are copied to a list unless they lie in order.
    fn array(&mut self, values: &[Value]) -> String {
        match run(values) {
            Some((node, 0)) => return format!("v{node}"),
            Some((node, first)) => return format!("v{node} + {first}"),
            None => self.lists += 1,
        }
        self.lines.push(format!("const float list{}[] = {{", self.lists));
        let items = |part: &[Value]| {
            format!("    {},", Vec::from_iter(part.iter().copied().map(number)).join(", "))
        };
        self.lines.extend(values.chunks(ITEMS).map(items).chain(["};".into()]));
        format!("list{}", self.lists)
    }
}

/// The node and the first position of numbers that lie side by side.
fn run(values: &[Value]) -> Option<(u32, u32)> {
    let Value::Of(node, first) = values[0] else { return None };
    values
        .iter()
        .zip(first..)
        .all(|(value, at)| *value == Value::Of(node, at))
        .then_some((node, first))
}
