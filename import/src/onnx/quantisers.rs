//! The operators by which a graph states its own quantisation: ONNX's pairs, and those of QONNX.

use gainsmith_files::onnx::UINT8;
use gainsmith_graph::Function::{Absolute, AtMost, Floor, Nearest};
use gainsmith_graph::Vector;

use super::call::Call;
use super::elements::Element;
use super::elementwise::{ceiling, truncated, with_sign_of};
use super::tensor::{Result, Tensor};

/// The result of an operator of this kind, or `None` for any other.
pub(super) fn run(call: &Call) -> Result<Option<Tensor>> {
    let x = call.operand(0)?;
    let by_axis = |tensor: Tensor| match tensor.numbers.len() {
        _ if call.flag("block_size") => Err("it quantises in blocks".into()),
        1 => tensor.reshaped(&[]),
        _ => tensor.along(call.axis(1)?, x.rank()),
    };
    let grid =
        || Result::Ok([by_axis(call.operand(1)?.clone())?, by_axis(call.operand_or(2, 0.0))?]);
    Ok(Some(match call.operator() {
        "QuantizeLinear" => {
            let stated = Some(call.integer("output_dtype", 0))
                .filter(|&code| code != 0)
                .unwrap_or(UINT8.into());
            let element = call.optional(2).map_or(Element::of(stated), |zero| zero.element);
            let Element::Narrow([low, high]) = element else {
                return Err("it quantises to another type than integers of 8 or 16 bits".into());
            };
            let [step, zero] = grid()?;
            Tensor {
                element,
                ..call.each([x, &step, &zero], |[x, step, zero]| {
                    ((x / step).map(Nearest) + zero).clamp(low, high)
                })?
            }
        }
        "DequantizeLinear" => {
            let [step, zero] = grid()?;
            Tensor {
                element: Element::Real,
                ..call.each([x, &step, &zero], |[x, step, zero]| (x - zero) * step)?
            }
        }
        "BipolarQuant" => call.each([x, call.operand(1)?], |[x, step]| bipolar(&x) * step)?,
        "Quant" | "IntQuant" => quant(call, x)?,
        _ => return Ok(None),
    }))
}

fn bipolar<'a>(x: &Vector<'a>) -> Vector<'a> {
    x.constant(0.0).zip(AtMost, x).select(1.0, -1.0)
}

/// QONNX's rounding to integers of any number of bits.
fn quant(call: &Call, x: &Tensor) -> Result<Tensor> {
    let [bits] = call.operand(3)?.constants()?[..] else {
        return Err("its number of bits is not one number".into());
    };
    let (is_signed, narrow) = (call.integer("signed", 1) != 0, f64::from(call.flag("narrow")));
    let half = (bits - 1.0).exp2();
    let [low, high] =
        if is_signed { [narrow - half, half - 1.0] } else { [0.0, 2.0 * half - 1.0 - narrow] };
    let round: fn(Vector) -> Vector = match &call.text("rounding_mode", "ROUND").to_uppercase()[..]
    {
        "ROUND" | "HALF_EVEN" => |x| x.map(Nearest),
        "FLOOR" => |x| x.map(Floor),
        "CEIL" => |x| ceiling(&x),
        "DOWN" | "ROUND_TO_ZERO" => |x| truncated(&x),
        "UP" => |x| with_sign_of(&x, ceiling(&x.map(Absolute))),
        "HALF_UP" => |x| with_sign_of(&x, (x.map(Absolute) + 0.5).map(Floor)),
        "HALF_DOWN" => |x| with_sign_of(&x, ceiling(&(x.map(Absolute) - 0.5))),
        other => return Err(format!("it rounds in the unknown way `{other}`")),
    };
    call.each([x, call.operand(1)?, call.operand(2)?], |[x, step, zero]| {
        let exact = x / &step + &zero;
        (if is_signed && bits == 1.0 { bipolar(&exact) } else { round(exact).clamp(low, high) }
            - zero)
            * step
    })
}
