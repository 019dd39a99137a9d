//! What each operator does to a row.

use std::rc::Rc;

use gainsmith_files::onnx::Node;
use gainsmith_quantize::DMatrix;

use super::attributes::{attribute, float, integer};
use super::constants::{Constant, axes, binary, squeezed};
use super::curves::is_close;
use super::elements::Element;
use super::flow::{Flow, Input};
use super::{Outcome, Reader, Value, constants, title};
use crate::Activation;
use crate::network::{Step, linear};

const DOMAINS: [&str; 4] = ["", "ai.onnx", "ai.onnx.ml", "com.microsoft"];
/// From this operator set on, a softmax runs along one axis. Before, it ran over all from that one on.
const SOFTMAX_OF_ONE_AXIS: i64 = 13;

fn unknown(node: &Node) -> String {
    format!(
        "{} cannot be expressed. Only linear layers, scalings, batch norms, the activations ReLU, LeakyReLU, tanh, \
         sigmoid, ELU, GELU and SiLU, and a final softmax can",
        title(node)
    )
}

fn refusal(node: &Node, how: &str) -> String {
    format!("{} cannot be expressed: {how}", title(node))
}

impl Reader<'_> {
    pub(super) fn run(&mut self, node: &Node) -> Outcome {
        if node.op_type == "Constant" {
            return self.literal(node).map(Value::from);
        }
        // An input without a name is left out, and keeps the place of those after it.
        let given = node.input.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let inputs = Vec::from_iter(node.input[..given].iter().map(|name| match &name[..] {
            "" => Ok(Constant::vector(Element::Real, []).into()),
            name => self.value(name),
        }));
        // A class is one whatever its scores and its name are, so that the scores are the output whose fault is told.
        if node.op_type == "ArgMax" || matches!(inputs[..], [Err(_), Ok(Value::Label)]) {
            return Ok(Value::Label);
        }
        // The fault that a row met first is the one to tell.
        let first = inputs.first().cloned().ok_or_else(|| unknown(node))??;
        let is_exact = |input: &Outcome| match input {
            Ok(Value::Flow(flow)) => flow.element.is_exact_in(&node.op_type),
            _ => true,
        };
        match (&node.op_type[..], first) {
            _ if !DOMAINS.contains(&&node.domain[..]) => Err(unknown(node)),
            _ if !inputs.iter().all(is_exact) => Err(refusal(
                node,
                "it works on integers, which it rounds to whole numbers or wraps around. Cast them to floats first",
            )),
            ("Cast", value) => cast(node, value, Element::of(integer(node, "to", -1))),
            ("CastLike", value) => match inputs.get(1).cloned().ok_or_else(|| unknown(node))?? {
                Value::Flow(like) => cast(node, value, like.element),
                Value::Constant(like) => cast(node, value, like.element),
                Value::Label => cast(node, value, Element::Whole),
            },
            ("Identity", same) | ("Reshape" | "Squeeze" | "Unsqueeze", same @ Value::Label) => {
                Ok(same)
            }
            (_, Value::Label) => Err(unknown(node)),
            ("Gather" | "ArrayFeatureExtractor", Value::Constant(classes))
                if matches!(inputs[..], [_, Ok(Value::Label)]) =>
            {
                self.classes.clone_from(&classes.values);
                Ok(Value::Label)
            }
            (_, Value::Flow(flow)) => self.on_flow(node, flow, &inputs[1..]),
            (operator, Value::Constant(constant)) => match &inputs[1..] {
                [Ok(Value::Flow(flow))] if binary(operator).is_some() => {
                    self.with_constant(node, flow, &constant, true).map(Value::Flow)
                }
                _ => {
                    let all = constants(node, &inputs).map_err(|cause| {
                        if cause.starts_with(&title(node)) { unknown(node) } else { cause }
                    })?;
                    self.tensors.admit(all.iter().map(|own| own.values.len()).sum())?;
                    let all = Vec::from_iter(all.iter().map(Rc::as_ref));
                    constants::fold(node, &all).map(Value::from).ok_or_else(|| unknown(node))
                }
            },
        }
    }

    fn literal(&mut self, node: &Node) -> Result<Constant, String> {
        let own = node.attribute.first().ok_or_else(|| unknown(node))?;
        let scalar = |element, value| Constant { shape: Vec::new(), values: vec![value], element };
        Ok(match (&own.name[..], &own.t) {
            (_, Some(tensor)) => self.tensors.read(tensor)?,
            ("value_float", _) => scalar(Element::Real, own.f.into()),
            ("value_int", _) => scalar(Element::Whole, own.i as f64),
            ("value_floats", _) => {
                Constant::vector(Element::Real, own.floats.iter().map(|&x| x.into()))
            }
            ("value_ints", _) => {
                Constant::vector(Element::Whole, own.ints.iter().map(|&x| x as f64))
            }
            _ => return Err(unknown(node)),
        })
    }

    fn on_flow(&mut self, node: &Node, flow: Flow, rest: &[Outcome]) -> Outcome {
        let operator = &node.op_type[..];
        match (operator, &flow.reshaped_by) {
            ("Shape", _) => {
                let rank = flow.shape.len() as i64;
                let [start, end] = [("start", 0), ("end", rank)]
                    .map(|(name, otherwise)| integer(node, name, otherwise))
                    .map(|axis| {
                        (if axis < 0 { axis + rank } else { axis }).clamp(0, rank) as usize
                    });
                let lengths = flow.shape[start.min(end)..end].iter();
                let lengths =
                    lengths.map(|&length| if length < 0 { f64::NAN } else { length as f64 });
                return Ok(Constant::vector(Element::Whole, lengths).into());
            }
            (_, Some(cause)) => return Err(cause.clone()),
            _ => {}
        }
        if let Some(activation) = activation(node) {
            let curves = flow.activated(activation);
            return Ok(Value::Flow(self.paths.then_alike(
                &flow,
                curves,
                Some(Step::Activate(activation)),
                unknown(node),
            )));
        }
        let mut alike = |function: fn(f64) -> f64, step| {
            self.paths.then_alike(&flow, flow.mapped(function), step, unknown(node))
        };
        Ok(Value::Flow(match operator {
            "Neg" => alike(|x| -x, Some(Step::Scale(vec![[-1.0, 0.0]]))),
            "Erf" => alike(libm::erf, None),
            "Erfc" => alike(libm::erfc, None),
            "Gemm" | "MatMul" => self.linear(node, &flow, &constants(node, rest)?)?,
            "BatchNormalization" => {
                self.paths.then(&flow, batch_norm(node, &flow, &constants(node, rest)?)?)?
            }
            "Scaler" => Flow { element: Element::Real, ..self.paths.then(&flow, scaler(node))? },
            "Dropout"
                if constants(node, rest)?
                    .get(1)
                    .is_some_and(|training| training.values != [0.0]) =>
            {
                return Err(refusal(node, TRAINING));
            }
            "Dropout" => flow,
            "ZipMap" => {
                let labels =
                    attribute(node, "classlabels_int64s").into_iter().flat_map(|own| &own.ints);
                self.classes = labels.map(|&label| label as f64).collect();
                flow
            }
            "Softmax" if self.is_softmax_of_rows(node, &flow) => {
                self.paths.then(&flow, Step::Softmax)?
            }
            "Softmax" => return Err(refusal(node, "it does not run along each row")),
            "Flatten" | "Reshape" | "Squeeze" | "Unsqueeze" => {
                self.reshape(node, flow, &constants(node, rest)?)
            }
            "Concat" => self.concatenate(node, flow, rest)?,
            _ => match (binary(operator), rest) {
                (Some(_), [Err(cause)]) => return Err(cause.clone()),
                (Some(_), [Ok(Value::Constant(constant))]) => {
                    self.with_constant(node, &flow, constant, false)?
                }
                (Some(function), [Ok(Value::Flow(other))]) => {
                    self.join(node, function, [&flow, other])
                }
                _ => return Err(flow.place.err().unwrap_or_else(|| unknown(node))),
            },
        }))
    }

    fn is_softmax_of_rows(&self, node: &Node, flow: &Flow) -> bool {
        if self.opset >= SOFTMAX_OF_ONE_AXIS {
            return flow.ends_in_rows() && is_last_axis(node, flow, -1);
        }
        let axis = integer(node, "axis", 1);
        let first = usize::try_from(if axis < 0 { axis + flow.shape.len() as i64 } else { axis });
        let covered = first.ok().and_then(|first| flow.shape.get(first..)?.split_last());
        flow.ends_in_rows()
            && covered.is_some_and(|(_, before)| before.iter().all(|&length| length == 1))
    }

    /// Arithmetic between two flows, which may spell out an activation.
    fn join(
        &mut self,
        node: &Node,
        function: fn(f64, f64) -> f64,
        [one, other]: [&Flow; 2],
    ) -> Flow {
        let fits = other.shape == one.shape && other.reshaped_by.is_none();
        let both = |(place, [a, b]): (_, [&[f64; _]; 2])| {
            (place, std::array::from_fn(|k| function(a[k], b[k])))
        };
        let curves = Vec::from_iter(one.shared(other).filter(|_| fits).map(both));
        for [own, partner] in [[one, other], [other, one]] {
            if let (Some((bare, factors)), "Mul", []) =
                (&own.factored, &node.op_type[..], &curves[..])
            {
                let product = self.join(node, function, [bare, partner]);
                if !product.curves.is_empty() {
                    return self.paths.then_factors(&product, factors.clone());
                }
            }
        }
        let cause = match self.paths.untouched(other) {
            Some([input @ Input { name, .. }]) if self.paths.is_apart(one, input) => refusal(
                node,
                &format!(
                    "it takes `{name}`, a further input of the graph. If Keras's `export` made that of a `Normalization` \
                     layer, the file lacks its numbers: put a `Rescaling` layer of the same numbers in its place"
                ),
            ),
            _ => refusal(
                node,
                "it joins two branches, as a skip connection or a clamp of two ReLUs does",
            ),
        };
        self.paths.then_alike(one, curves, None, other.place.clone().err().unwrap_or(cause))
    }

    /// Arithmetic with a constant, which may be the first of the two operands.
    fn with_constant(
        &mut self,
        node: &Node,
        flow: &Flow,
        constant: &Constant,
        is_first: bool,
    ) -> Result<Flow, String> {
        let fits =
            |row: &&[f64]| row.len() == 1 || (flow.ends_in_rows() && flow.reshaped_by.is_none());
        let row = constant
            .along_row()
            .filter(fits)
            .ok_or_else(|| refusal(node, "its constant does not lie along a row"))?;
        // A constant of more axes puts further ones before those of the flow.
        let further = vec![1; constant.shape.len().saturating_sub(flow.shape.len())];
        let flow = &Flow { shape: [&further[..], &flow.shape].concat(), ..flow.clone() };
        let pair = |&c: &f64| match (&node.op_type[..], is_first) {
            ("Add", _) => Some([1.0, c]),
            ("Sub", false) => Some([1.0, -c]),
            ("Sub", true) => Some([-1.0, c]),
            ("Mul", _) => Some([c, 0.0]),
            ("Div", false) => Some([c.recip(), 0.0]),
            _ => None,
        };
        let step = row.iter().map(pair).collect::<Option<_>>().map(Step::Scale);
        match (row, binary(&node.op_type)) {
            (&[c], Some(function)) => {
                let curves =
                    flow.mapped(|x| if is_first { function(c, x) } else { function(x, c) });
                Ok(self.paths.then_alike(flow, curves, step, unknown(node)))
            }
            _ if node.op_type == "Mul" => {
                Ok(self.paths.then_factors(flow, step.ok_or_else(|| unknown(node))?))
            }
            _ => self.paths.then(flow, step.ok_or_else(|| unknown(node))?),
        }
    }

    fn linear(
        &mut self,
        node: &Node,
        flow: &Flow,
        constants: &[Rc<Constant>],
    ) -> Result<Flow, String> {
        let from = flow.place.clone()?;
        let misfit = || refusal(node, "it is no product of each row with a matrix");
        let weights = constants
            .first()
            .filter(|_| flow.ends_in_rows() && integer(node, "transA", 0) == 0)
            .ok_or_else(misfit)?;
        let ([inputs, outputs], strides) = match weights.shape[..] {
            [outputs, inputs] if integer(node, "transB", 0) != 0 => {
                ([inputs, outputs], [1, inputs])
            }
            [inputs, outputs] => ([inputs, outputs], [outputs, 1]),
            [inputs] => ([inputs, 1], [1, 0]),
            _ => return Err(misfit()),
        };
        let biases = constants.get(1).map_or(Some(&[0.0][..]), |own| own.along_row());
        let biases = biases
            .filter(|own| {
                [1, outputs].contains(&own.len()) && [-1, inputs as i64].contains(&flow.width)
            })
            .ok_or_else(misfit)?;
        self.tensors.admit(weights.values.len())?;
        let (name, [alpha, beta]) =
            (&node.input[1], ["alpha", "beta"].map(|name| float(node, name, 1.0)));
        let weight = |input: usize, neuron: usize| {
            alpha * weights.values[input * strides[0] + neuron * strides[1]]
        };
        let matrix =
            linear(name, [inputs, outputs], weight, |neuron| beta * biases[neuron % biases.len()])?;

        let mut shape = flow.shape[..flow.shape.len() - 1].to_vec();
        shape.extend((weights.shape.len() == 2).then_some(outputs as i64));
        let place = self.paths.extend(from, [Step::Linear(name.clone(), matrix)]);
        Ok(Flow { width: outputs as i64, element: flow.element, ..Flow::at(place, shape) })
    }

    /// It changes no number, but may change which of them make a row.
    fn reshape(&mut self, node: &Node, mut flow: Flow, constants: &[Rc<Constant>]) -> Flow {
        let (operator, old, given) =
            (&node.op_type[..], &flow.shape, constants.first().map(Rc::as_ref));
        // All that belongs to one entry of the batch.
        let entry = old
            .iter()
            .skip(1)
            .try_fold(1_i64, |count, &length| count.checked_mul(length).filter(|_| length > 0));
        let (batch, entry) = (old.first().copied().unwrap_or(1), entry.unwrap_or(-1));
        let shape = match (operator, given.map(Constant::integers).as_deref()) {
            ("Flatten", _) => (integer(node, "axis", 1) == 1).then(|| vec![batch, entry]),
            ("Reshape", Some(&[first, -1])) if [0, batch].contains(&first) => {
                Some(vec![batch, entry])
            }
            ("Reshape", Some(target)) if target.len() <= 8 => {
                let length = |(axis, &own): (usize, &i64)| {
                    if own == 0 { old.get(axis).copied() } else { Some(own) }
                };
                target.iter().enumerate().map(length).collect()
            }
            ("Reshape", _) => None,
            _ => squeezed(operator, old, &axes(node, given), 1),
        };
        let is_input = self.paths.untouched(&flow).is_some();
        match shape {
            Some(shape)
                if is_input && shape.len() == 2 && (old.len() == 1 || shape[1] == entry) =>
            {
                (flow.width, flow.shape) = (shape[1], shape);
            }
            Some(shape) if shape.last() == Some(&flow.width) || flow.width == 1 => {
                flow.shape = shape
            }
            _ => flow.reshaped_by = Some(refusal(node, "it changes which numbers make a row")),
        }
        flow
    }

    /// Of the graph's inputs, or of the two probabilities that scikit-learn makes of one log-odds.
    fn concatenate(&mut self, node: &Node, first: Flow, rest: &[Outcome]) -> Result<Flow, String> {
        let joins = || refusal(node, "it joins several branches");
        let mut flows = vec![first];
        for input in rest {
            let Value::Flow(flow) = input.clone()? else { return Err(joins()) };
            flows.push(flow);
        }
        let is_row = |flow: &Flow| {
            flow.ends_in_rows() && flow.reshaped_by.is_none() && is_last_axis(node, flow, 0)
        };
        let width = flows.iter().try_fold(0_i64, |sum, flow| {
            sum.checked_add(flow.width).filter(|_| flow.width > 0 && is_row(flow))
        });
        let (width, mut shape) = (width.ok_or_else(joins)?, flows[0].shape.clone());
        shape.pop();
        shape.push(width);
        if let Some(names) =
            flows.iter().map(|flow| self.paths.untouched(flow)).collect::<Option<Vec<_>>>()
        {
            let names = names.concat();
            let is_repeated = |(at, name)| names[..at].contains(name);
            return if names.iter().enumerate().any(is_repeated) {
                Err(joins())
            } else {
                Ok(Flow { element: flows[0].element, ..self.paths.begin(names, shape) })
            };
        }
        let ([no, yes], 2) = (&flows[..], width) else { return Err(joins()) };
        let sigmoid = |x| Activation::Sigmoid.of(x);
        let log_odds = no
            .shared(yes)
            .find(|(_, [no, yes])| is_close(no, |x| sigmoid(-x)) && is_close(yes, sigmoid));
        let both =
            Step::Linear("both classes".into(), DMatrix::from_vec(2, 2, vec![0.0, 0.0, 1.0, 0.0]));
        Ok(Flow::at(self.paths.extend(log_odds.ok_or_else(joins)?.0, [both, Step::Softmax]), shape))
    }
}

const TRAINING: &str = "it was exported in training mode. Call `eval()` on the model first";

fn cast(node: &Node, value: Value, element: Element) -> Outcome {
    match value {
        Value::Flow(flow) if element == Element::Real => Ok(Value::Flow(Flow { element, ..flow })),
        Value::Flow(_) => Err(refusal(node, "it rounds to whole numbers")),
        Value::Constant(constant) => {
            constant.cast(element).map(Value::from).ok_or_else(|| unknown(node))
        }
        Value::Label => Ok(Value::Label),
    }
}

/// The inputs of an operator that takes no further row.
fn constants(node: &Node, inputs: &[Outcome]) -> Result<Vec<Rc<Constant>>, String> {
    let constant = |input: &Outcome| match input.clone()? {
        Value::Constant(constant) => Ok(constant),
        _ => Err(refusal(node, "more than its first input depends on the row")),
    };
    inputs.iter().map(constant).collect()
}

fn is_last_axis(node: &Node, flow: &Flow, otherwise: i64) -> bool {
    [-1, flow.shape.len() as i64 - 1].contains(&integer(node, "axis", otherwise))
}

fn activation(node: &Node) -> Option<Activation> {
    Some(match &node.op_type[..] {
        "Relu" => Activation::Relu,
        "LeakyRelu" => Activation::LeakyRelu(float(node, "alpha", 0.01)),
        "Tanh" => Activation::Tanh,
        "Sigmoid" => Activation::Sigmoid,
        "Elu" => Activation::Elu(float(node, "alpha", 1.0)),
        "Gelu" if attribute(node, "approximate").is_some_and(|own| own.s == b"tanh") => {
            Activation::GeluTanh
        }
        "Gelu" => Activation::Gelu,
        "Swish" if float(node, "alpha", 1.0) == 1.0 => Activation::Silu,
        _ => return None,
    })
}

fn batch_norm(node: &Node, flow: &Flow, constants: &[Rc<Constant>]) -> Result<Step, String> {
    if integer(node, "training_mode", 0) != 0 || node.output.len() > 1 {
        return Err(refusal(node, TRAINING));
    }
    let vectors = Vec::from_iter(constants.iter().map(|own| &own.values[..]));
    match <[_; 4]>::try_from(vectors) {
        Ok(all) if flow.shape.len() == 2 && all.iter().all(|own| own.len() == all[0].len()) => {
            Ok(Step::batch_norm(all, float(node, "epsilon", 1e-5)))
        }
        _ => Err(refusal(node, "it does not normalise each number of a row")),
    }
}

/// scikit-learn's (x − offset)·scale, where either may be one number for all.
fn scaler(node: &Node) -> Step {
    let [offsets, scales] =
        ["offset", "scale"].map(|name| attribute(node, name).map_or(&[][..], |own| &own.floats));
    let pair = |k: usize| {
        let at = |all: &[f32], otherwise| {
            all.get(k).or(all.first()).map_or(otherwise, |&x| f64::from(x))
        };
        [at(scales, 1.0), -at(offsets, 0.0) * at(scales, 1.0)]
    };
    Step::Scale((0..offsets.len().max(scales.len())).map(pair).collect())
}
