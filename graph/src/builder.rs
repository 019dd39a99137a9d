//! Makes a graph from arithmetic on vectors. What depends on no input is computed at once.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::{Add, Div, Mul, Neg, Sub};
use std::rc::Rc;

use crate::graph::{Unchecked, check_size};
use crate::{Dense, Forest, Function, Graph, Node, Operation, Value, reference, simplify};

/// A graph in the making.
pub struct Builder {
    nodes: RefCell<Vec<Node>>,
}

/// Some numbers of a graph in the making. A vector of one number goes with one of any length.
#[derive(Clone)]
pub struct Vector<'a> {
    builder: &'a Builder,
    values: Rc<[Value]>,
}

/// What can stand beside a [`Vector`] in its arithmetic.
pub trait Operand {
    /// Its numbers.
    fn into_values(self) -> Rc<[Value]>;
}

impl Builder {
    /// Begins a graph of so many inputs.
    pub fn new(inputs: usize) -> Self {
        Self {
            nodes: vec![Node { operation: Operation::Input(inputs), operands: Vec::new() }].into(),
        }
    }

    /// Goes on from the end of a graph.
    pub fn resume(graph: &Graph) -> Self {
        Self { nodes: graph.nodes.clone().into() }
    }

    /// The graph's inputs.
    pub fn inputs(&self) -> Vector<'_> {
        self.results(0)
    }

    /// A vector of constants, and of numbers that this builder has given.
    pub fn vector(&self, values: impl IntoIterator<Item = Value>) -> Vector<'_> {
        Vector { builder: self, values: values.into_iter().collect() }
    }

    /// A vector of constants.
    pub fn constants(&self, numbers: impl IntoIterator<Item = impl Into<f64>>) -> Vector<'_> {
        self.vector(numbers.into_iter().map(|number| Value::Constant(number.into())))
    }

    /// Vectors end to end.
    pub fn join<'a>(&'a self, parts: impl IntoIterator<Item = Vector<'a>>) -> Vector<'a> {
        self.vector(parts.into_iter().flat_map(|part| part.values.to_vec()))
    }

    /// Fails once the graph is past a limit.
    pub fn check_size(&self) -> Result<(), String> {
        check_size(&self.nodes.borrow())
    }

    /// The simplest graph that gives these outputs, or why it is none.
    pub fn finish(&self, outputs: &Vector) -> Result<Graph, String> {
        let mut graph =
            Graph { nodes: self.nodes.borrow().clone(), outputs: outputs.values.to_vec() };
        graph.prune();
        // An infinity stands for no bound, or masks a logit, and the largest float does the same.
        for value in graph.nodes.iter_mut().flat_map(|node| &mut node.operands).flatten() {
            if let Value::Constant(number) = value {
                *number = number.clamp(f32::MIN.into(), f32::MAX.into());
            }
        }
        let checked = |Graph { nodes, outputs }| Graph::try_from(Unchecked { nodes, outputs });
        checked(simplify::simplified(checked(graph)?))
    }

    fn results(&self, node: usize) -> Vector<'_> {
        let width = self.nodes.borrow()[node].width();
        self.vector((0..width).map(|at| Value::Of(node as u32, at as u32)))
    }

    fn push(&self, operation: Operation, operands: Vec<Vec<Value>>) -> Vector<'_> {
        let node = Node { operation, operands };
        if node.operands[0].is_empty() {
            return self.vector([]);
        }
        let is_constant = node.operands.iter().flatten().all(|value| value.node().is_none());
        if is_constant && !matches!(node.operation, Operation::Forest(_)) {
            return self.constants(reference::of_constants(&node));
        }
        self.nodes.borrow_mut().push(node);
        let last = self.nodes.borrow().len() - 1;
        self.results(last)
    }

    /// Each different set of operands is computed once, in the order in which they were made. So a function of a whole
    /// node reads it in order, however a tensor has arranged its numbers.
    fn map(&self, function: Function, operands: &[Rc<[Value]>]) -> Vector<'_> {
        let lengths = operands.iter().map(|operand| operand.len());
        let length =
            if lengths.clone().any(|length| length == 0) { 0 } else { lengths.max().unwrap_or(0) };
        let at = |k: usize| {
            [0, 1, 2]
                .map(|n| operands.get(n).map_or(Value::Constant(0.0), |all| all[k % all.len()]))
        };
        let neutral = match function {
            Function::Add | Function::Subtract => 0.0,
            Function::Multiply | Function::Divide => 1.0,
            Function::Least => f64::INFINITY,
            Function::Greatest => f64::NEG_INFINITY,
            _ => f64::NAN,
        };
        if (0..length).all(|k| at(k)[1] == Value::Constant(neutral)) {
            return self.vector((0..length).map(|k| at(k)[0]));
        }
        let known = |values: [Value; 3]| match (function, values.map(Value::constant)) {
            (_, [Some(a), Some(b), Some(c)]) => {
                Some(Value::Constant(function.reference([a, b, c])))
            }
            (Function::Select, [Some(holds), ..]) => Some(values[if holds != 0.0 { 1 } else { 2 }]),
            _ => None,
        };
        let order = |values: [Value; 3]| {
            let keys = values.map(|value| match value {
                Value::Of(node, at) => (node, at.into()),
                Value::Constant(number) => (u32::MAX, number.to_bits()),
            });
            (keys.into_iter().min(), keys)
        };
        let unknown = (0..length).map(at).filter(|&values| known(values).is_none());
        let sets =
            Vec::from_iter(BTreeMap::from_iter(unknown.map(|values| (order(values), values))));
        let columns =
            (0..operands.len()).map(|n| sets.iter().map(|(_, values)| values[n]).collect());
        let results = self.push(Operation::Map(function), columns.collect());
        let computed =
            |values| results.values[sets.partition_point(|(key, _)| *key < order(values))];
        self.vector(
            (0..length).map(at).map(|values| known(values).unwrap_or_else(|| computed(values))),
        )
    }
}

impl<'a> Vector<'a> {
    /// Its numbers.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// A constant beside it.
    pub fn constant(&self, number: f64) -> Self {
        self.builder.constants([number])
    }

    /// Constants beside it.
    pub fn constants(&self, numbers: impl IntoIterator<Item = impl Into<f64>>) -> Self {
        self.builder.constants(numbers)
    }

    /// Its numbers at these positions.
    pub fn pick(&self, positions: impl IntoIterator<Item = usize>) -> Self {
        self.builder.vector(positions.into_iter().map(|at| self.values[at]))
    }

    /// A function of each number.
    pub fn map(&self, function: Function) -> Self {
        self.builder.map(function, std::slice::from_ref(&self.values))
    }

    /// A function of each number and its counterpart.
    pub fn zip(&self, function: Function, other: impl Operand) -> Self {
        self.builder.map(function, &[self.values.clone(), other.into_values()])
    }

    /// Each number times a factor, plus a term.
    pub fn multiply_add(&self, factors: impl Operand, terms: impl Operand) -> Self {
        self.builder.map(
            Function::MultiplyAdd,
            &[self.values.clone(), factors.into_values(), terms.into_values()],
        )
    }

    /// The first where this holds, and elsewhere the second.
    pub fn select(&self, first: impl Operand, second: impl Operand) -> Self {
        self.builder.map(
            Function::Select,
            &[self.values.clone(), first.into_values(), second.into_values()],
        )
    }

    /// Each number held between two bounds.
    pub fn clamp(&self, low: impl Operand, high: impl Operand) -> Self {
        self.zip(Function::Greatest, low).zip(Function::Least, high)
    }

    /// Each run of so many numbers, folded into one by a function of two.
    pub fn fold(&self, function: Function, length: usize) -> Self {
        if length == 1 { self.clone() } else { self.then(Operation::Fold(function, length)) }
    }

    /// The probabilities of these logits.
    pub fn softmax(&self) -> Self {
        self.then(Operation::Softmax)
    }

    /// A layer's neurons for each group of its inputs.
    pub fn dense(&self, dense: Dense) -> Self {
        self.then(Operation::Dense(dense))
    }

    /// A forest's sums for these features.
    pub fn forest(&self, forest: Forest) -> Self {
        self.then(Operation::Forest(forest))
    }

    fn then(&self, operation: Operation) -> Self {
        self.builder.push(operation, vec![self.values.to_vec()])
    }
}

impl Operand for f64 {
    fn into_values(self) -> Rc<[Value]> {
        [Value::Constant(self)].into()
    }
}

macro_rules! arithmetic {
    ($($vector:ty),*) => {$(
        impl<'a> Operand for $vector {
            fn into_values(self) -> Rc<[Value]> {
                self.values.clone()
            }
        }

        impl<'a> Neg for $vector {
            type Output = Vector<'a>;

            fn neg(self) -> Vector<'a> {
                self.zip(Function::Multiply, -1.0)
            }
        }

        arithmetic!(@$vector: Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);
    )*};
    (@$vector:ty: $($trait:ident $method:ident $function:ident),*) => {$(
        impl<'a, T: Operand> $trait<T> for $vector {
            type Output = Vector<'a>;

            fn $method(self, other: T) -> Vector<'a> {
                self.zip(Function::$function, other)
            }
        }
    )*};
}

arithmetic!(Vector<'a>, &Vector<'a>);
