//! The operators that work along axes: reductions, softmaxes and normalisations.

use gainsmith_graph::Function::*;
use gainsmith_graph::Vector;

use super::call::Call;
use super::elements::Element;
use super::elementwise::{TRAINING, truncated};
use super::moves::positions;
use super::tensor::{MISFIT, Result, Tensor, ensure};

/// From this operator set on, a softmax runs along one axis. Before, it ran over all from that one on.
const SOFTMAX_OF_ONE_AXIS: i64 = 13;
/// From this operator set on, a group norm has a scale for each channel. Before, it had one for each group.
const GROUP_NORM_BY_CHANNEL: i64 = 21;

/// A function of each run of so many numbers.
type OfRuns<'a> = fn(Vector<'a>, usize) -> Vector<'a>;

/// The result of an operator of this kind, or `None` for any other.
pub(super) fn run(call: &Call) -> Result<Option<Tensor>> {
    let (x, epsilon) = (call.operand(0)?, call.float("epsilon", 1e-5));
    let from = |axis: usize| Vec::from_iter(axis..x.rank());
    let standardise = |x: &Tensor, axes: &[usize]| {
        call.along(x, axes, true, |x, length| {
            by_rms(&x - repeated(mean(&x, length), length), length, epsilon)
        })
    };
    let scale = |x: &Tensor, factors: &Tensor, terms: &Tensor| {
        call.each([x, factors, terms], |[x, a, b]| x.multiply_add(a, b))
    };
    let by_channel = |at: usize| call.operand(at)?.along(1, x.rank());
    Ok(Some(match call.operator() {
        "Softmax" | "LogSoftmax" => {
            let axes = if call.opset >= SOFTMAX_OF_ONE_AXIS {
                vec![call.axis(-1)?]
            } else {
                from(call.axis(1)?)
            };
            call.along(x, &axes, true, |x, length| match call.operator() {
                "Softmax" => softmaxes(x, length),
                _ => &x - repeated(log_sum_exp(x.clone(), length), length),
            })?
        }
        "GlobalAveragePool" => call.along(x, &from(2), false, |x, length| mean(&x, length))?,
        "GlobalMaxPool" => call.along(x, &from(2), false, |x, length| x.fold(Greatest, length))?,
        "LayerNormalization" => scale(
            &standardise(x, &from(call.axis(-1)?))?,
            call.operand(1)?,
            &call.operand_or(2, 0.0),
        )?,
        "RMSNormalization" => {
            let normalised =
                call.along(x, &from(call.axis(-1)?), true, |x, length| by_rms(x, length, epsilon))?;
            call.each([&normalised, call.operand(1)?], |[x, factor]| x * factor)?
        }
        "InstanceNormalization" => {
            scale(&standardise(x, &from(2))?, &by_channel(1)?, &by_channel(2)?)?
        }
        "GroupNormalization" if call.opset >= GROUP_NORM_BY_CHANNEL => {
            let (batch, groups) =
                (*x.shape().first().ok_or(MISFIT)?, call.integer("num_groups", 1).max(1) as usize);
            let grouped = x.reshaped(&[batch, groups, x.numbers.len() / batch.max(1) / groups])?;
            scale(
                &standardise(&grouped, &[2])?.reshaped(x.shape())?,
                &by_channel(1)?,
                &by_channel(2)?,
            )?
        }
        "BatchNormalization" if call.flag("training_mode") || call.node.output.len() > 1 => {
            return Err(TRAINING.into());
        }
        "BatchNormalization" => {
            let [factors, terms, means, variances] =
                [by_channel(1)?, by_channel(2)?, by_channel(3)?, by_channel(4)?];
            call.each(
                [x, &factors, &terms, &means, &variances],
                |[x, factor, term, mean, variance]| {
                    (x - mean).multiply_add(factor / (variance + epsilon).map(SquareRoot), term)
                },
            )?
        }
        "LpNormalization" | "Normalizer" => {
            let norm = match (call.integer("p", 2), call.text("norm", "L2")) {
                (1, _) | (_, "L1") => "L1",
                (2, "L2") => "L2",
                _ => return Err("it divides by a norm other than L1 and L2".into()),
            };
            let norm = reduction(norm).ok_or(MISFIT)?;
            call.along(x, &[call.axis(-1)?], true, |x, length| {
                &x / repeated(norm(x.clone(), length).zip(Greatest, 1e-30), length)
            })?
        }
        operator => match operator.strip_prefix("Reduce").and_then(reduction) {
            Some(function) => reduce(call, x, function)?,
            None => return Ok(None),
        },
    }))
}

fn reduction<'a>(name: &str) -> Option<OfRuns<'a>> {
    Some(match name {
        "Sum" => |x, length| x.fold(Add, length),
        "Mean" => |x, length| x.fold(Add, length) / length as f64,
        "Prod" => |x, length| x.fold(Multiply, length),
        "Max" => |x, length| x.fold(Greatest, length),
        "Min" => |x, length| x.fold(Least, length),
        "L1" => |x, length| x.map(Absolute).fold(Add, length),
        "L2" => |x, length| (&x * &x).fold(Add, length).map(SquareRoot),
        "SumSquare" => |x, length| (&x * &x).fold(Add, length),
        "LogSum" => |x, length| x.fold(Add, length).map(Log),
        "LogSumExp" => |x, length| log_sum_exp(x, length),
        _ => return None,
    })
}

fn reduce<'a>(call: &Call<'a>, x: &Tensor, function: OfRuns<'a>) -> Result<Tensor> {
    call.check_wide()?;
    let mut axes = positions(&call.list(1, "axes")?, x.rank())?;
    if axes.is_empty() && !call.flag("noop_with_empty_axes") {
        axes.extend(0..x.rank());
    }
    ensure(axes.len() <= x.rank())?;
    let mut reduced = call.along(x, &axes, false, function)?;
    if x.element == Element::Whole {
        reduced = call.each([&reduced], |[exact]| truncated(&exact))?;
    }
    let kept =
        (0..x.rank()).filter(|axis| call.integer("keepdims", 1) != 0 || !axes.contains(axis));
    reduced.reshaped(&Vec::from_iter(kept.map(|axis| reduced.shape()[axis])))
}

/// Each number so many times.
fn repeated(x: Vector, times: usize) -> Vector {
    x.pick((0..x.values().len() * times).map(|at| at / times))
}

fn mean<'a>(x: &Vector<'a>, length: usize) -> Vector<'a> {
    x.fold(Add, length) * (length as f64).recip()
}

/// Divides each run by its root mean square.
fn by_rms(x: Vector, length: usize, epsilon: f64) -> Vector {
    let rms = (mean(&(&x * &x), length) + epsilon).map(SquareRoot);
    x * repeated(rms.constant(1.0) / rms, length)
}

fn log_sum_exp(x: Vector, length: usize) -> Vector {
    let highest = x.fold(Greatest, length);
    (x - repeated(highest.clone(), length)).map(Exp).fold(Add, length).map(Log) + highest
}

pub(super) fn softmaxes(x: Vector, length: usize) -> Vector {
    if x.values().len() == length {
        return x.softmax();
    }
    let shares = (&x - repeated(x.fold(Greatest, length), length)).map(Exp);
    &shares * repeated(x.constant(1.0) / shares.fold(Add, length), length)
}
