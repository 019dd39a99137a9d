//! Products of matrices, which are layers where one side is constant.

use gainsmith_graph::{Dense, Function};

use super::call::Call;
use super::elements::Element;
use super::tensor::{MISFIT, Result, Tensor, broadcast_shape, ensure, size_of_shape};

/// The result of an operator of this kind, or `None` for any other.
pub(super) fn run(call: &Call) -> Result<Option<Tensor>> {
    let x = call.operand(0)?;
    Ok(Some(match call.operator() {
        "MatMul" => multiply(call, x, call.operand(1)?)?,
        "Gemm" => {
            let side = |at, name| {
                call.operand(at)?.transposed(if call.flag(name) { &[1, 0] } else { &[0, 1] })
            };
            let product = multiply(call, &side(0, "transA")?, &side(1, "transB")?)?;
            let [alpha, beta] = ["alpha", "beta"].map(|name| call.float(name, 1.0));
            call.each([&product, &call.operand_or(2, 0.0)], |[product, term]| {
                product * alpha + term * beta
            })?
        }
        "LinearRegressor" if call.text("post_transform", "NONE") == "NONE" => {
            let (weights, terms) = (call.floats("coefficients"), call.floats("intercepts"));
            let targets = usize::try_from(call.integer("targets", 1)).map_err(|_| MISFIT)?.max(1);
            let weights =
                Tensor::constant(&[targets, weights.len() / targets], Element::Real, weights)?;
            let terms = Tensor::constant(
                &[targets],
                Element::Real,
                (0..targets).map(|at| terms.get(at).copied().unwrap_or(0.0)),
            )?;
            call.each(
                [&terms, &multiply(call, x, &weights.transposed(&[1, 0])?)?],
                |[term, product]| product + term,
            )?
        }
        _ => return Ok(None),
    }))
}

/// NumPy's `matmul`.
pub(super) fn multiply(call: &Call, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    call.check_wide()?;
    match (a.shape(), b.shape()) {
        ([], _) | (_, []) => Err(MISFIT.into()),
        (_, &[length]) => {
            let product = multiply(call, a, &b.reshaped(&[length, 1])?)?;
            product.reshaped(&product.shape()[..product.rank() - 1])
        }
        (&[length], [stack @ .., _, columns]) if !stack.is_empty() || b.constants().is_err() => {
            multiply(call, &a.reshaped(&[1, length])?, b)?.reshaped(&[stack, &[*columns]].concat())
        }
        ([rows @ .., length], &[inputs, outputs]) if b.constants().is_ok() => {
            ensure(*length == inputs)?;
            size_of_shape(&[
                if a.constants().is_ok() { a.numbers.len() } else { 1 },
                outputs.div_ceil(64),
            ])?;
            let weights = b.constants()?;
            let layer = Dense::new(
                inputs,
                outputs,
                |input, neuron| weights[input * outputs + neuron],
                |_| 0.0,
            );
            let numbers = call.runs(&a.flat(), [inputs, outputs], |x| x.dense(layer.clone()))?;
            Tensor::new(&[rows, &[outputs]].concat(), a.element, numbers)
        }
        ([_, _], _) if a.constants().is_ok() => {
            swapped(&multiply(call, &swapped(b)?, &swapped(a)?)?)
        }
        ([a_stack @ .., rows, length], [b_stack @ .., inner, columns]) => {
            ensure(length == inner)?;
            let left = a.reshaped(&[a_stack, &[*rows, 1, *length]].concat())?;
            let right = swapped(b)?.reshaped(&[b_stack, &[1, *columns, *length]].concat())?;
            let terms = call.each([&left, &right], |[a, b]| a * b)?;
            let sums =
                call.runs(&terms.flat(), [*length, 1], |terms| terms.fold(Function::Add, *length))?;
            Tensor::new(
                &[&broadcast_shape([a_stack, b_stack])?[..], &[*rows, *columns]].concat(),
                a.element,
                sums,
            )
        }
        _ => Err(MISFIT.into()),
    }
}

/// A stack of matrices, each transposed.
fn swapped(x: &Tensor) -> Result<Tensor> {
    let mut order = Vec::from_iter(0..x.rank());
    order.swap(x.rank() - 2, x.rank() - 1);
    x.transposed(&order)
}
