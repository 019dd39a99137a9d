//! The operators that work on each number by itself.

use std::f64::consts::FRAC_PI_2;

use gainsmith_graph::Function::*;
use gainsmith_graph::Vector;

use super::call::Call;
use super::elements::Element;
use super::tensor::{Result, Tensor};
use crate::Activation;

pub(super) const TRAINING: &str =
    "it was exported in training mode. Call `eval()` on the model first";
/// A power up to this whole number is multiplied out.
const HIGHEST_PRODUCT: f64 = 16.0;

type Unary<'a> = fn(&Call<'a>, Vector<'a>) -> Vector<'a>;
type Binary<'a> = fn(&Call<'a>, Vector<'a>, Vector<'a>) -> Vector<'a>;

/// The result of an operator of this kind, or `None` for any other.
pub(super) fn run(call: &Call) -> Result<Option<Tensor>> {
    let (operator, x) = (call.operator(), call.operand(0)?);
    let typed = |element, tensor: Tensor| Tensor { element, ..tensor };
    let result = match (operator, unary(operator), binary(operator)) {
        (_, Some(function), _) => {
            call.check_wide()?;
            call.each([x], |[x]| function(call, x))?
        }
        (_, _, Some(function)) => {
            if !matches!(operator, "Min" | "Max") && !is_truth(operator) {
                call.check_wide()?;
            }
            let mut others = call.operands[1..].iter().flatten();
            let all = others
                .try_fold(x.clone(), |a, b| call.each([&a, b], |[a, b]| function(call, a, b)))?;
            match operator {
                "Mean" => call.each([&all], |[sum]| sum / call.operands.len() as f64)?,
                "Div" | "Pow" if x.element == Element::Whole => {
                    call.each([&all], |[exact]| truncated(&exact))?
                }
                _ => all,
            }
        }
        ("Where", ..) => {
            let chosen = call.each([x, call.operand(1)?, call.operand(2)?], |[holds, a, b]| {
                holds.select(a, b)
            })?;
            typed(call.operand(1)?.element, chosen)
        }
        ("Clip", ..) => {
            let [low, high] = [(1, "min", f64::NEG_INFINITY), (2, "max", f64::INFINITY)]
                .map(|(at, name, unbounded)| call.operand_or(at, call.float(name, unbounded)));
            call.each([x, &low, &high], |[x, low, high]| x.clamp(low, high))?
        }
        ("Cast", ..) => cast(call, x, Element::of(call.integer("to", -1)))?,
        ("CastLike", ..) => cast(call, x, call.operand(1)?.element)?,
        ("Dropout", ..) if call.operand_or(2, 0.0).constants()? != [0.0] => {
            return Err(TRAINING.into());
        }
        ("Identity" | "Dropout" | "ZipMap", ..) => x.clone(),
        ("Scaler", ..) => {
            let [offset, scale] = [("offset", 0.0), ("scale", 1.0)]
                .map(|(name, otherwise)| along_rows(call, name, otherwise));
            typed(
                Element::Real,
                call.each([x, &offset?, &scale?], |[x, offset, scale]| (x - offset) * scale)?,
            )
        }
        ("Imputer", ..) if x.element == Element::Real => {
            let replaced = call.float("replaced_value_float", 0.0);
            call.each([x, &along_rows(call, "imputed_value_floats", 0.0)?], |[x, imputed]| {
                if replaced.is_nan() { x.map(IsMissing) } else { x.zip(Equal, replaced) }
                    .select(imputed, x)
            })?
        }
        _ => return Ok(None),
    };
    Ok(Some(if is_truth(operator) { typed(Element::Truth, result) } else { result }))
}

fn is_truth(operator: &str) -> bool {
    [
        "Less",
        "LessOrEqual",
        "Greater",
        "GreaterOrEqual",
        "Equal",
        "And",
        "Or",
        "Xor",
        "Not",
        "IsNaN",
    ]
    .contains(&operator)
}

fn unary<'a>(operator: &str) -> Option<Unary<'a>> {
    Some(match operator {
        "Neg" => |_, x| -x,
        "Abs" => |_, x| x.map(Absolute),
        "Sign" => |_, x| is_positive(&x) - x.zip(Less, 0.0),
        "Reciprocal" => |_, x| x.constant(1.0) / x,
        "Sqrt" => |_, x| x.map(SquareRoot),
        "Floor" => |_, x| x.map(Floor),
        "Ceil" => |_, x| ceiling(&x),
        "Round" => |_, x| x.map(Nearest),
        "Not" => |_, x| x.constant(1.0) - x,
        "IsNaN" => |_, x| x.map(IsMissing),
        "Exp" => |_, x| x.map(Exp),
        "Log" => |_, x| x.map(Log),
        "Erf" => |_, x| x.map(Erf),
        "Erfc" => |_, x| x.constant(1.0) - x.map(Erf),
        "Sin" => |_, x| x.map(Sin),
        "Cos" => |_, x| x.map(Cos),
        "Tan" => |_, x| x.map(Sin) / x.map(Cos),
        "Atan" => |_, x| x.map(Atan),
        "Asin" => |_, x| arcsine(&x),
        "Acos" => |_, x| x.constant(FRAC_PI_2) - arcsine(&x),
        "Sinh" => |_, x| (x.map(Exp) - (-x).map(Exp)) * 0.5,
        "Cosh" => |_, x| (x.map(Exp) + (-x).map(Exp)) * 0.5,
        "Asinh" => |_, x| {
            with_sign_of(&x, (x.map(Absolute) + x.multiply_add(&x, 1.0).map(SquareRoot)).map(Log))
        },
        "Acosh" => |_, x| (x.multiply_add(&x, -1.0).map(SquareRoot) + x).map(Log),
        "Atanh" => |_, x| ((&x + 1.0) / (x.constant(1.0) - x)).map(Log) * 0.5,
        "Relu" => |_, x| x.map(Relu),
        "Tanh" => |_, x| x.map(Tanh),
        "Sigmoid" => |_, x| x.map(Sigmoid),
        "LeakyRelu" => |call, x| Activation::LeakyRelu(call.float("alpha", 0.01)).apply(&x),
        "ThresholdedRelu" => |call, x| x.zip(AtMost, call.float("alpha", 1.0)).select(0.0, x),
        "Elu" => |call, x| Activation::Elu(call.float("alpha", 1.0)).apply(&x),
        "Celu" => |call, x| {
            Activation::Elu(1.0).apply(&(x / call.float("alpha", 1.0))) * call.float("alpha", 1.0)
        },
        "Selu" => |call, x| {
            Activation::Elu(call.float("alpha", 1.673_263_2)).apply(&x)
                * call.float("gamma", 1.050_701)
        },
        "Gelu" => |call, x| {
            if call.text("approximate", "none") == "tanh" {
                Activation::GeluTanh
            } else {
                Activation::Gelu
            }
            .apply(&x)
        },
        "Swish" => |call, x| (&x * call.float("alpha", 1.0)).map(Sigmoid) * x,
        "Softplus" => |_, x| softplus(&x),
        "Mish" => |_, x| softplus(&x).map(Tanh) * x,
        "Softsign" => |_, x| &x / (x.map(Absolute) + 1.0),
        "HardSigmoid" => |call, x| {
            x.multiply_add(call.float("alpha", 0.2), call.float("beta", 0.5)).clamp(0.0, 1.0)
        },
        "HardSwish" => |_, x| x.multiply_add(1.0 / 6.0, 0.5).clamp(0.0, 1.0) * x,
        _ => return None,
    })
}

fn binary<'a>(operator: &str) -> Option<Binary<'a>> {
    Some(match operator {
        "Add" | "Sum" | "Mean" => |_, a, b| a + b,
        "Sub" => |_, a, b| a - b,
        "Mul" => |_, a, b| a * b,
        "Div" => |_, a, b| a / b,
        "Mod" => |call, a, b| {
            let quotient = &a / &b;
            a - b * if call.flag("fmod") { truncated(&quotient) } else { quotient.map(Floor) }
        },
        "Pow" => |_, a, b| power(&a, &b),
        "Min" | "And" => |_, a, b| a.zip(Least, b),
        "Max" | "Or" => |_, a, b| a.zip(Greatest, b),
        "Xor" => |_, a, b| (a - b).map(Absolute),
        "Less" => |_, a, b| a.zip(Less, b),
        "Greater" => |_, a, b| b.zip(Less, a),
        "LessOrEqual" => |_, a, b| a.zip(AtMost, b),
        "GreaterOrEqual" => |_, a, b| b.zip(AtMost, a),
        "Equal" => |_, a, b| a.zip(Equal, b),
        "PRelu" => |_, x, slope| x.zip(Less, 0.0).select(&x * slope, x),
        _ => return None,
    })
}

/// An attribute's numbers, as a vector that broadcasts along the last axis.
fn along_rows(call: &Call, name: &str, otherwise: f64) -> Result<Tensor> {
    let numbers = call.floats(name);
    if numbers.is_empty() {
        Ok(Tensor::scalar(otherwise))
    } else {
        Tensor::constant(&[numbers.len()], Element::Real, numbers)
    }
}

fn cast(call: &Call, x: &Tensor, element: Element) -> Result<Tensor> {
    let fits = |[low, high]: [f64; 2]| {
        x.constants().is_ok_and(|all| all.iter().all(|number| (low..=high).contains(number)))
    };
    let tensor = match (x.element, element) {
        (from, to) if from == to => x.clone(),
        (_, Element::Real)
        | (Element::Truth, Element::Whole | Element::Narrow(_))
        | (Element::Narrow(_), Element::Whole) => x.clone(),
        (_, Element::Truth) => call.each([x], |[x]| x.constant(1.0) - x.zip(Equal, 0.0))?,
        (_, Element::Whole) => call.each([x], |[x]| truncated(&x))?,
        (_, Element::Narrow(bounds)) if fits(bounds) => call.each([x], |[x]| truncated(&x))?,
        _ => {
            return Err(
                "it casts to text, or to narrow or unsigned integers, which wrap around".into()
            );
        }
    };
    Ok(Tensor { element, ..tensor })
}

fn is_positive<'a>(x: &Vector<'a>) -> Vector<'a> {
    x.constant(0.0).zip(Less, x)
}

pub(super) fn with_sign_of<'a>(x: &Vector<'a>, size: Vector<'a>) -> Vector<'a> {
    x.zip(Less, 0.0).select(-&size, size)
}

pub(super) fn ceiling<'a>(x: &Vector<'a>) -> Vector<'a> {
    -(-x).map(Floor)
}

pub(super) fn truncated<'a>(x: &Vector<'a>) -> Vector<'a> {
    with_sign_of(x, x.map(Absolute).map(Floor))
}

fn arcsine<'a>(x: &Vector<'a>) -> Vector<'a> {
    (x / ((x + 1.0) * (x.constant(1.0) - x)).map(SquareRoot)).map(Atan)
}

/// Where 1 + e loses the digits of e, two terms of the series keep them.
fn softplus<'a>(x: &Vector<'a>) -> Vector<'a> {
    let e = (-x.map(Absolute)).map(Exp);
    x.map(Relu) + e.zip(Less, 0.004).select(e.multiply_add(-0.5, 1.0) * &e, (e + 1.0).map(Log))
}

fn power<'a>(base: &Vector<'a>, exponent: &Vector<'a>) -> Vector<'a> {
    let is_uniform = exponent.values().windows(2).all(|pair| pair[0] == pair[1]);
    match exponent.values().first().and_then(|first| first.constant()).filter(|_| is_uniform) {
        Some(0.5) => base.map(SquareRoot),
        Some(0.0) => base.constant(1.0),
        Some(negative) if negative < 0.0 => {
            base.constant(1.0) / power(base, &base.constant(-negative))
        }
        Some(whole) if whole.fract() == 0.0 && whole <= HIGHEST_PRODUCT => {
            (1..whole as usize).fold(base.clone(), |product, _| product * base)
        }
        // A negative base has only whole powers, of which the odd ones keep its sign.
        _ => {
            let is_whole = |x: &Vector<'a>| x.map(Floor).zip(Equal, x);
            let size =
                (is_whole(exponent).select(base.map(Absolute), base).map(Log) * exponent).map(Exp);
            let is_odd = is_whole(exponent) - is_whole(&(exponent * 0.5));
            exponent
                .zip(Equal, 0.0)
                .select(1.0, is_odd.select(with_sign_of(base, size.clone()), size))
        }
    }
}
