//! What exporters leave a graph to compute from its constants: transposed weights, the factors of a batch norm, and
//! the shapes of a `Reshape`.

use gainsmith_files::onnx::Node;

use super::attributes::{attribute, integer};
use super::elements::Element;

#[derive(Clone, Debug)]
pub(super) struct Constant {
    pub shape: Vec<usize>,
    /// In row-major order. A length that is only known when the graph runs is NaN.
    pub values: Vec<f64>,
    pub element: Element,
}

impl Constant {
    pub fn vector(element: Element, values: impl IntoIterator<Item = f64>) -> Self {
        let values = Vec::from_iter(values);
        Self { shape: vec![values.len()], values, element }
    }

    /// With −1 for a length that is not known.
    pub fn integers(&self) -> Vec<i64> {
        self.values.iter().map(|&value| if value.is_nan() { -1 } else { value as i64 }).collect()
    }

    /// Its numbers in another type, if it is known what becomes of them.
    pub fn cast(&self, element: Element) -> Option<Self> {
        let values = self.values.iter().map(|&x| element.cast(x)).collect::<Option<_>>()?;
        Some(Self { shape: self.shape.clone(), values, element })
    }

    /// Its values, if they broadcast along the last axis alone.
    pub fn along_row(&self) -> Option<&[f64]> {
        let is_row = self.shape.iter().rev().skip(1).all(|&length| length == 1);
        (is_row && !self.values.is_empty()).then_some(&self.values)
    }
}

/// The function of an operator on two numbers.
pub(super) fn binary(operator: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match operator {
        "Add" => |a, b| a + b,
        "Sub" => |a, b| a - b,
        "Mul" => |a, b| a * b,
        "Div" => |a, b| a / b,
        "Pow" => libm::pow,
        _ => return None,
    })
}

/// The axes of a `Squeeze` or an `Unsqueeze`, which old graphs have as an attribute.
pub(super) fn axes(node: &Node, input: Option<&Constant>) -> Vec<i64> {
    let old = attribute(node, "axes").map(|axes| axes.ints.clone());
    input.map(Constant::integers).or(old).unwrap_or_default()
}

/// The shape after a `Squeeze` or an `Unsqueeze`.
pub(super) fn squeezed<T: Copy + PartialEq>(
    operator: &str,
    shape: &[T],
    axes: &[i64],
    one: T,
) -> Option<Vec<T>> {
    let rank = shape.len() + if operator == "Unsqueeze" { axes.len() } else { 0 };
    let is_named =
        |axis: usize| axes.contains(&(axis as i64)) || axes.contains(&(axis as i64 - rank as i64));
    let mut lengths = shape.iter().copied();
    match operator {
        _ if rank > 8 || axes.len() > 8 => None,
        "Unsqueeze" => {
            (0..rank).map(|axis| if is_named(axis) { Some(one) } else { lengths.next() }).collect()
        }
        _ => {
            let stays = |&(axis, length): &(usize, T)| {
                length != one || !(axes.is_empty() || is_named(axis))
            };
            Some(lengths.enumerate().filter(stays).map(|(_, length)| length).collect())
        }
    }
}

/// The output of a node whose inputs are all constant, if it is one of the few that are known.
pub(super) fn fold(node: &Node, inputs: &[&Constant]) -> Option<Constant> {
    let (first @ Constant { shape, values, .. }, operator) = (*inputs.first()?, &node.op_type[..]);
    let element = first.element;
    let map = |f: fn(f64) -> f64| Constant {
        shape: shape.clone(),
        values: values.iter().map(|&x| f(x)).collect(),
        element,
    };
    let place =
        |index: i64| (if index < 0 { index + values.len() as i64 } else { index }).max(0) as usize;
    Some(match (operator, &inputs[1..], &shape[..]) {
        ("Sqrt", [], _) => map(f64::sqrt),
        ("Reciprocal", [], _) => map(f64::recip),
        ("Neg", [], _) => map(|x| -x),
        ("Transpose", [], &[rows, columns])
            if attribute(node, "perm").is_none_or(|perm| perm.ints == [1, 0]) =>
        {
            let turned = (0..values.len()).map(|at| values[at % rows * columns + at / rows]);
            Constant { shape: vec![columns, rows], values: turned.collect(), element }
        }
        ("Squeeze" | "Unsqueeze", rest, _) => {
            let shape = squeezed(operator, shape, &axes(node, rest.first().copied()), 1)?;
            Constant { shape, ..first.clone() }
        }
        ("Reshape", [target], _) if target.values.len() <= 8 => {
            let known = target.values.iter().filter(|&&length| length > 0.0).product::<f64>();
            let length = |&own: &f64| if own > 0.0 { own } else { values.len() as f64 / known };
            let shape = Vec::from_iter(target.values.iter().map(|own| length(own) as usize));
            let count = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length));
            (count == Some(values.len())).then(|| Constant { shape, ..first.clone() })?
        }
        ("Concat", ..) if inputs.iter().all(|input| input.shape.len() == 1) => {
            Constant::vector(element, inputs.iter().flat_map(|input| input.values.iter().copied()))
        }
        ("Gather", [indices], [_]) if integer(node, "axis", 0) == 0 => {
            let taken =
                indices.integers().into_iter().map(|index| values.get(place(index)).copied());
            Constant {
                shape: indices.shape.clone(),
                values: taken.collect::<Option<_>>()?,
                element,
            }
        }
        ("Slice", [start, end] | [start, end, _], [_]) => {
            let [start, end] =
                [start, end].map(|own| Some(place(*own.integers().first()?).min(values.len())));
            Constant::vector(element, values.get(start?..end?)?.iter().copied())
        }
        (_, [second], _) => {
            let function = if operator == "Max" { f64::max } else { binary(operator)? };
            let larger = [first, second]
                .into_iter()
                .max_by_key(|own| (own.values.len(), own.shape.len()))?;
            let fits = |own: &Constant| {
                own.shape == larger.shape
                    || own.along_row().is_some_and(|row| {
                        row.len() == 1 || Some(&row.len()) == larger.shape.last()
                    })
            };
            let pairs =
                values.iter().cycle().zip(second.values.iter().cycle()).take(larger.values.len());
            let values =
                pairs.map(|(&a, &b)| element.cast(function(a, b))).collect::<Option<_>>()?;
            (fits(first) && fits(second)).then(|| Constant {
                shape: larger.shape.clone(),
                values,
                element,
            })?
        }
        _ => return None,
    })
}
