//! The operators that only move numbers, or make them from shapes.

use gainsmith_graph::{Dense, Function, Value};

use super::call::Call;
use super::elements::Element;
use super::tensor::{MISFIT, Result, Tensor, broadcast_shape, ensure, position, size_of_shape};

/// The most rows of a table that an input may choose among.
const LONGEST_EMBEDDING: usize = 512;

/// The result of an operator of this kind, or `None` for any other.
pub(super) fn run(call: &Call) -> Result<Option<Tensor>> {
    let x = call.operand(0)?;
    let (shape, rank) = (x.shape(), x.rank());
    let whole = |shape: &[usize], numbers: &[usize]| {
        Tensor::constant(shape, Element::Whole, numbers.iter().map(|&n| n as f64))
    };
    Ok(Some(match call.operator() {
        "Shape" => {
            let [start, end] = [call.integer("start", 0), call.integer("end", i64::MAX)]
                .map(|at| clamped(at, rank, [0, rank as i64]) as usize);
            whole(&[end.saturating_sub(start)], &shape[start.min(end)..end])?
        }
        "Size" => whole(&[], &[x.numbers.len()])?,
        "Range" => range(call)?,
        "Reshape" => reshape(x, &call.list(1, "shape")?, call.flag("allowzero"))?,
        "Flatten" => {
            let (before, after) =
                shape.split_at(clamped(call.integer("axis", 1), rank, [0, rank as i64]) as usize);
            x.reshaped(&[before.iter().product(), after.iter().product()])?
        }
        "Squeeze" => {
            let axes = positions(&call.list(1, "axes")?, rank)?;
            let stays = |axis: &usize| {
                if axes.is_empty() { shape[*axis] != 1 } else { !axes.contains(axis) }
            };
            x.reshaped(&Vec::from_iter((0..rank).filter(stays).map(|axis| shape[axis])))?
        }
        "Unsqueeze" => {
            let axes = call.list(1, "axes")?;
            let (mut lengths, new) = (shape.iter().copied(), positions(&axes, rank + axes.len())?);
            let length = |axis| if new.contains(&axis) { Some(1) } else { lengths.next() };
            x.reshaped(
                &(0..rank + axes.len()).map(length).collect::<Option<Vec<_>>>().ok_or(MISFIT)?,
            )?
        }
        "Transpose" if call.attribute("perm").is_none() => {
            x.transposed(&Vec::from_iter((0..rank).rev()))?
        }
        "Transpose" => x.transposed(&positions(call.integers("perm"), rank)?)?,
        "Expand" => {
            x.broadcast(&broadcast_shape([shape, &lengths(&call.operand(1)?.integers()?)?])?)?
        }
        "Tile" => {
            let repeats = lengths(&call.operand(1)?.integers()?)?;
            ensure(repeats.len() == rank)?;
            let tiled = Vec::from_iter(
                shape.iter().zip(repeats).map(|(length, times)| length.saturating_mul(times)),
            );
            x.like(&tiled, |index| {
                x.numbers
                    [&Vec::from_iter(index.iter().zip(shape).map(|(at, length)| at % length))[..]]
            })?
        }
        "Concat" => join(&Vec::from_iter(call.operands.iter().flatten()), call.axis(1)?)?,
        "Slice" => slice(call, x)?,
        "Pad" => pad(call, x)?,
        "Gather" => gather(call, x, call.axis(0)?, call.operand(1)?)?,
        "ArrayFeatureExtractor" => {
            let indices = call.operand(1)?;
            gather(call, x, position(-1, rank)?, &indices.reshaped(&[indices.numbers.len()])?)?
        }
        _ => return Ok(None),
    }))
}

/// The parts that a `Split` gives.
pub(super) fn split(call: &Call) -> Result<Vec<Tensor>> {
    let (x, axis, mut sizes) = (call.operand(0)?, call.axis(0)?, lengths(&call.list(1, "split")?)?);
    let (length, parts) = (x.shape()[axis], call.node.output.len());
    if sizes.is_empty() {
        let each = length.div_ceil(parts.max(1));
        sizes.extend((0..parts).map(|part| each.min(length.saturating_sub(part * each))));
    }
    ensure(
        sizes.len() == parts
            && sizes.iter().try_fold(0_usize, |sum, &size| sum.checked_add(size)) == Some(length),
    )?;
    let mut all = 0..length;
    sizes.into_iter().map(|size| take(x, axis, &Vec::from_iter(all.by_ref().take(size)))).collect()
}

pub(super) fn lengths(integers: &[i64]) -> Result<Vec<usize>> {
    integers.iter().map(|&length| usize::try_from(length).map_err(|_| MISFIT.into())).collect()
}

pub(super) fn positions(indices: &[i64], count: usize) -> Result<Vec<usize>> {
    indices.iter().map(|&index| position(index, count)).collect()
}

/// The entries at these positions of an axis.
pub(super) fn take(x: &Tensor, axis: usize, positions: &[usize]) -> Result<Tensor> {
    take_or(x, axis, &Vec::from_iter(positions.iter().copied().map(Some)), None)
}

/// [`take`], with a filler in place of each entry that is `None`.
fn take_or(
    x: &Tensor,
    axis: usize,
    positions: &[Option<usize>],
    filler: Option<Value>,
) -> Result<Tensor> {
    let (mut shape, mut from) = (x.shape().to_vec(), Vec::new());
    shape[axis] = positions.len();
    x.like(&shape, |index| {
        let Some(at) = positions[index[axis]] else { return filler };
        index.clone_into(&mut from);
        from[axis] = at;
        x.numbers[&from[..]]
    })
}

/// An index that counts from the end if it is negative, held between two bounds.
fn clamped(index: i64, count: usize, [low, high]: [i64; 2]) -> i64 {
    (if index < 0 { index.saturating_add(count as i64) } else { index }).min(high).max(low)
}

fn range(call: &Call) -> Result<Tensor> {
    let ends = (0..3).map(|at| call.operand(at)?.constants()).collect::<Result<Vec<_>>>()?.concat();
    let [start, limit, step] = ends[..] else { return Err(MISFIT.into()) };
    let count = ((limit - start) / step).ceil() as usize;
    Tensor::constant(
        &[count],
        call.operand(0)?.element,
        (0..count).map(|k| start + k as f64 * step),
    )
}

fn reshape(x: &Tensor, target: &[i64], allows_zero: bool) -> Result<Tensor> {
    let stated = |(axis, &length): (usize, &i64)| match length {
        0 if !allows_zero => x.shape().get(axis).copied(),
        length => usize::try_from(length).ok(),
    };
    let stated = Vec::from_iter(target.iter().enumerate().map(stated));
    let known = stated.iter().flatten().fold(1_usize, |size, &length| size.saturating_mul(length));
    x.reshaped(&Vec::from_iter(
        stated.iter().map(|length| length.unwrap_or(x.numbers.len() / known.max(1))),
    ))
}

pub(super) fn join(parts: &[&Tensor], axis: usize) -> Result<Tensor> {
    let first = parts.first().ok_or(MISFIT)?;
    ensure(parts.iter().all(|part| part.rank() == first.rank()))?;
    let mut shape = first.shape().to_vec();
    shape[axis] = parts.iter().map(|part| part.shape()[axis]).sum();
    size_of_shape(&shape)?;
    let views = Vec::from_iter(parts.iter().map(|part| part.numbers.view()));
    Ok(Tensor {
        numbers: ndarray::concatenate(ndarray::Axis(axis), &views).map_err(|_| MISFIT)?.into(),
        element: first.element,
    })
}

fn slice(call: &Call, x: &Tensor) -> Result<Tensor> {
    let [starts, ends, axes, steps] = [(1, "starts"), (2, "ends"), (3, "axes"), (4, "steps")]
        .map(|(at, name)| call.list(at, name));
    let (starts, ends, axes, steps) = (starts?, ends?, axes?, steps?);
    ensure(starts.len() == ends.len() && starts.len() <= x.rank())?;
    (0..starts.len()).try_fold(x.clone(), |x, at| {
        let (axis, step) = (
            position(axes.get(at).copied().unwrap_or(at as i64), x.rank())?,
            steps.get(at).copied().unwrap_or(1),
        );
        let (count, stride) = (x.shape()[axis], step.unsigned_abs() as usize);
        let last = count as i64 - 1;
        ensure(step != 0)?;
        let taken: Vec<i64> = if step > 0 {
            (clamped(starts[at], count, [0, last + 1])..clamped(ends[at], count, [0, last + 1]))
                .step_by(stride)
                .collect()
        } else {
            (clamped(ends[at], count, [-1, last]) + 1..=clamped(starts[at], count, [0, last]))
                .rev()
                .step_by(stride)
                .collect()
        };
        take(&x, axis, &positions(&taken, count)?)
    })
}

fn pad(call: &Call, x: &Tensor) -> Result<Tensor> {
    let (pads, mut axes) = (call.list(1, "pads")?, positions(&call.list(3, "axes")?, x.rank())?);
    axes.extend((0..x.rank()).filter(|_| call.optional(3).is_none()));
    ensure(
        pads.len() == 2 * axes.len()
            && axes.len() <= x.rank()
            && pads.iter().all(|pad| pad.unsigned_abs() < 1 << 16),
    )?;
    let filler =
        call.operand_or(2, call.float("value", 0.0)).flat().first().copied().ok_or(MISFIT)?;
    axes.iter().enumerate().try_fold(x.clone(), |x, (at, &axis)| {
        // Negative pads cut first, and what is left is continued.
        let [before, after] = [pads[at], pads[at + axes.len()]];
        let (first, count) =
            (-before.min(0), x.shape()[axis] as i64 + before.min(0) + after.min(0));
        let source = |k: i64| match call.text("mode", "constant") {
            "edge" => k.min(count - 1).max(0),
            "wrap" => k.rem_euclid(count.max(1)),
            "reflect" => count - 1 - (k.rem_euclid((2 * count - 2).max(1)) - (count - 1)).abs(),
            _ => k,
        };
        let sources = (-before.max(0)..count + after.max(0)).map(source);
        take_or(
            &x,
            axis,
            &Vec::from_iter(sources.map(|k| (0..count).contains(&k).then(|| (first + k) as usize))),
            filler,
        )
    })
}

fn gather(call: &Call, x: &Tensor, axis: usize, indices: &Tensor) -> Result<Tensor> {
    let (before, after) = (&x.shape()[..axis], &x.shape()[axis + 1..]);
    let (count, shape) = (x.shape()[axis], [before, indices.shape(), after].concat());
    match (indices.integers(), x.constants()) {
        (Ok(indices), _) => take(x, axis, &positions(&indices, count)?)?.reshaped(&shape),
        // An embedding is a layer on whether the index is each of its rows.
        (_, Ok(table)) if axis == 0 && (1..=LONGEST_EMBEDDING).contains(&count) => {
            let width = table.len() / count;
            size_of_shape(&[indices.numbers.len(), count])?;
            let layer = Dense::new(count, width, |row, at| table[row * width + at], |_| 0.0);
            let numbers = call.runs(&indices.flat(), [1, width], |indices| {
                let indices = indices.zip(Function::Less, 0.0).multiply_add(count as f64, &indices);
                let repeated =
                    indices.pick((0..indices.values().len() * count).map(|at| at / count));
                repeated
                    .zip(Function::Equal, call.builder.constants((0..count).map(|row| row as f64)))
                    .dense(layer.clone())
            })?;
            Tensor::new(&shape, x.element, numbers)
        }
        _ => Err(format!(
            "an input chooses among other inputs, or among over {LONGEST_EMBEDDING} rows. {}",
            super::NOT_ONE_ROW
        )),
    }
}
