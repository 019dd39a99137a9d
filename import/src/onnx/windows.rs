//! Convolutions and pooling, over tensors of the shape [batch, channels, positions…].

use gainsmith_graph::{Function, Value};
use ndarray::Dimension;

use super::call::Call;
use super::moves::{join, lengths, take};
use super::products::multiply;
use super::tensor::{MISFIT, Result, Tensor, ensure, size_of_shape};

/// The longest stride, dilation or padding.
const LONGEST: usize = 1 << 16;

/// How a window moves along one axis.
struct Sweep {
    length: usize,
    taps: usize,
    stride: usize,
    dilation: usize,
    pads: [usize; 2],
    steps: usize,
}

/// What one tap of a window meets.
#[derive(Clone, PartialEq)]
enum Tap {
    Inside(Vec<usize>),
    Padding,
    /// A window that is rounded up may reach past the padding.
    Beyond,
}

/// The taps of the window at each of its places.
struct Windows {
    places: Vec<usize>,
    taps: Vec<Vec<Tap>>,
}

/// The result of an operator of this kind, or `None` for any other.
pub(super) fn run(call: &Call) -> Result<Option<Tensor>> {
    let x = call.operand(0)?;
    Ok(Some(match call.operator() {
        "Conv" => convolve(call, x, call.operand(1)?)?,
        "MaxPool" | "AveragePool" => pool(call, x)?,
        _ => return Ok(None),
    }))
}

impl Sweep {
    fn new(call: &Call, axis: usize, kernel: &[usize], length: usize) -> Result<Self> {
        let setting = |name: &str, at: usize, otherwise| {
            Result::Ok(lengths(call.integers(name))?.get(at).copied().unwrap_or(otherwise))
        };
        let (taps, stride, dilation) =
            (kernel[axis], setting("strides", axis, 1)?, setting("dilations", axis, 1)?);
        let stated = [setting("pads", axis, 0)?, setting("pads", axis + kernel.len(), 0)?];
        ensure(
            [taps, stride, dilation, length].iter().all(|number| (1..LONGEST).contains(number))
                && stated[0].max(stated[1]) < LONGEST,
        )?;
        let span = (taps - 1) * dilation + 1;
        let missing = ((length.div_ceil(stride) - 1) * stride + span).saturating_sub(length);
        let pads = match call.text("auto_pad", "NOTSET") {
            "SAME_UPPER" => [missing / 2, missing.div_ceil(2)],
            "SAME_LOWER" => [missing.div_ceil(2), missing / 2],
            "VALID" => [0, 0],
            _ => stated,
        };
        let room = (length + pads[0] + pads[1]).checked_sub(span).ok_or(MISFIT)?;
        let rounds_up = call.flag("ceil_mode") && room.next_multiple_of(stride) < length + pads[0];
        let steps = 1 + if rounds_up { room.div_ceil(stride) } else { room / stride };
        Ok(Self { length, taps, stride, dilation, pads, steps })
    }
}

impl Windows {
    fn new(call: &Call, x: &Tensor, kernel: &[usize]) -> Result<Self> {
        ensure(x.rank() == kernel.len() + 2 && !kernel.is_empty())?;
        let sweeps = x.shape()[2..]
            .iter()
            .enumerate()
            .map(|(axis, &length)| Sweep::new(call, axis, kernel, length));
        let sweeps = sweeps.collect::<Result<Vec<_>>>()?;
        let places = Vec::from_iter(sweeps.iter().map(|sweep| sweep.steps));
        size_of_shape(&[
            size_of_shape(&places)?,
            size_of_shape(kernel)?,
            x.shape()[0],
            x.shape()[1],
        ])?;
        let tap =
            |place: &[usize], tap: &[usize]| {
                let padded =
                    Vec::from_iter(sweeps.iter().enumerate().map(|(axis, sweep)| {
                        place[axis] * sweep.stride + tap[axis] * sweep.dilation
                    }));
                let inside = sweeps.iter().zip(&padded).map(|(sweep, at)| {
                    at.checked_sub(sweep.pads[0]).filter(|&at| at < sweep.length)
                });
                let is_beyond = sweeps
                    .iter()
                    .zip(&padded)
                    .any(|(sweep, &at)| at >= sweep.pads[0] + sweep.length + sweep.pads[1]);
                inside
                    .collect::<Option<_>>()
                    .map_or(if is_beyond { Tap::Beyond } else { Tap::Padding }, Tap::Inside)
            };
        let offsets =
            Vec::from_iter(ndarray::indices(Vec::from_iter(sweeps.iter().map(|sweep| sweep.taps))));
        let window = |place: ndarray::IxDyn| {
            offsets.iter().map(|offset| tap(place.slice(), offset.slice())).collect()
        };
        Ok(Self { taps: ndarray::indices(&places[..]).into_iter().map(window).collect(), places })
    }

    /// A tensor of the shape [batch, channels, places, taps].
    fn patches(&self, x: &Tensor, filler: f64) -> Result<Tensor> {
        x.like(&[x.shape()[0], x.shape()[1], self.taps.len(), self.taps[0].len()], |index| {
            match &self.taps[index[2]][index[3]] {
                Tap::Inside(at) => x.numbers[&[&index[..2], at].concat()[..]],
                _ => Some(Value::Constant(filler)),
            }
        })
    }

    /// A tensor of the shape [batch, channels, places], with the places laid out along their axes.
    fn unfold(&self, x: &Tensor) -> Result<Tensor> {
        x.reshaped(&[&x.shape()[..2], &self.places].concat())
    }
}

fn convolve(call: &Call, x: &Tensor, weights: &Tensor) -> Result<Tensor> {
    let &[filters, depth, ref kernel @ ..] = weights.shape() else { return Err(MISFIT.into()) };
    let (windows, groups) = (
        Windows::new(call, x, kernel)?,
        call.integer("group", 1).clamp(1, LONGEST as i64) as usize,
    );
    ensure(depth > 0 && x.shape()[1] == groups * depth && filters.is_multiple_of(groups))?;
    let (patches, each) = (windows.patches(x, 0.0)?, filters / groups);
    let (places, inputs) = (windows.taps.len(), depth * windows.taps[0].len());
    let group = |group: usize| {
        let part = |tensor, axis, size: usize| {
            take(tensor, axis, &Vec::from_iter(group * size..(group + 1) * size))
        };
        let rows = part(&patches, 1, depth)?.transposed(&[0, 2, 1, 3])?.reshaped(&[
            x.shape()[0],
            places,
            inputs,
        ])?;
        multiply(
            call,
            &rows,
            &part(weights, 0, each)?.reshaped(&[each, inputs])?.transposed(&[1, 0])?,
        )
    };
    let parts = (0..groups).map(group).collect::<Result<Vec<_>>>()?;
    let sums = call
        .each([&join(&Vec::from_iter(&parts), 2)?, &call.operand_or(2, 0.0)], |[sum, bias]| {
            sum + bias
        })?;
    windows.unfold(&sums.transposed(&[0, 2, 1])?)
}

fn pool(call: &Call, x: &Tensor) -> Result<Tensor> {
    let windows = Windows::new(call, x, &lengths(call.integers("kernel_shape"))?)?;
    if call.operator() == "MaxPool" {
        let patches = windows.patches(x, f64::NEG_INFINITY)?;
        return windows.unfold(
            &call.along(&patches, &[3], false, |taps, length| {
                taps.fold(Function::Greatest, length)
            })?,
        );
    }
    let sums = call.along(&windows.patches(x, 0.0)?, &[3], false, |taps, length| {
        taps.fold(Function::Add, length)
    })?;
    let counts = |tap: &&Tap| {
        matches!(tap, Tap::Inside(_)) || **tap == Tap::Padding && call.flag("count_include_pad")
    };
    let counts = windows.taps.iter().map(|taps| taps.iter().filter(counts).count() as f64);
    let counts = Tensor::constant(&[windows.taps.len(), 1], x.element, counts)?;
    windows.unfold(&call.each([&sums, &counts], |[sum, count]| sum / count)?)
}
