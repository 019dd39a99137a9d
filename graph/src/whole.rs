//! Finds the numbers of a graph that are always whole, as those of a quantised network are, and their bounds.

use crate::Function::*;
use crate::{Graph, Operation, Value};

type Range = Option<[f64; 2]>;

/// The bounds of each result of each node, if it is always whole.
pub(crate) struct Ranges(Vec<Vec<Range>>);

impl Ranges {
    pub fn of(&self, value: Value) -> Range {
        match value {
            Value::Constant(number) => (number.fract() == 0.0).then_some([number; 2]),
            Value::Of(node, at) => self.0[node as usize][at as usize],
        }
    }
}

pub(crate) fn ranges(graph: &Graph) -> Ranges {
    let mut ranges = Ranges(Vec::new());
    for node in &graph.nodes {
        let range = |at: usize| {
            let Operation::Map(function) = node.operation else { return None };
            let operand = |n: usize| ranges.of(node.operands[n][at]);
            Some(match function {
                Nearest | Floor => [f64::NEG_INFINITY, f64::INFINITY],
                Less | AtMost | Equal | IsMissing => [0.0, 1.0],
                Relu => operand(0)?.map(|end| end.max(0.0)),
                Add | Least | Greatest => {
                    let [a, b] = [operand(0)?, operand(1)?];
                    [0, 1].map(|end| function.reference([a[end], b[end], 0.0]))
                }
                Subtract => [operand(0)?[0] - operand(1)?[1], operand(0)?[1] - operand(1)?[0]],
                Select => [operand(1)?[0].min(operand(2)?[0]), operand(1)?[1].max(operand(2)?[1])],
                _ => return None,
            })
        };
        let all = (0..node.width()).map(range).collect();
        ranges.0.push(all);
    }
    ranges
}
