//! Rounds one layer to fp16 or INT8.

use gainsmith_quantize::{DMatrix, MAX_WIDTH, round_weights};
use ndarray::{ArrayView1, ArrayView2};

use crate::dense::to_half;
use crate::{Dense, Precision, Rounded};

/// An input that peaks in this range has all the digits of a half, and can grow 64 times before it overflows one.
const HALF_PEAKS: std::ops::RangeInclusive<f64> = 0.0625..=1024.0;
/// The codes of an input reach past its calibrated range by this share at either end, since new rows will.
const HEADROOM: f64 = 0.15;

/// The layer in fp16 for these rows of inputs. Raw inputs are centred, since their differences may be all that matters.
pub(crate) fn in_fp16(dense: &Dense, inputs: ArrayView2<f64>, is_raw: bool) -> Option<Rounded> {
    let peak = |column: ArrayView1<f64>, centre: f64| {
        column.fold(0.0, |peak: f64, x| peak.max((x - centre).abs()))
    };
    let means =
        Vec::from_iter(inputs.columns().into_iter().map(|column| column.mean().unwrap_or(0.0)));
    let columns = || inputs.columns().into_iter().zip(means.iter().copied());
    let fits = if is_raw {
        columns().all(|(column, mean)| {
            mean.abs() <= column.std(0.0) && HALF_PEAKS.contains(&peak(column, 0.0))
        })
    } else {
        HALF_PEAKS.contains(&columns().map(|(column, _)| peak(column, 0.0)).fold(0.0, f64::max))
    };
    let scaling = Vec::from_iter(columns().filter(|_| !fits).map(|(column, mean)| {
        let reach =
            Some(peak(column, mean)).filter(|&reach| reach > 1e-30).unwrap_or(mean.abs().max(1.0));
        let factor = (2.0 - reach.log2().ceil()).exp2();
        [factor as f32, (-mean * factor) as f32]
    }));
    let scaled = on_scaled_inputs(dense, &scaling, 0.0);
    let weights = Vec::from_iter(scaled.weights.iter().map(|&weight| to_half(weight as f32)));

    // The bias makes good what the rounding of the weights adds on average.
    let mut biases = scaled.biases.clone();
    for (at, (&exact, &half)) in scaled.weights.iter().zip(&weights).enumerate().filter(|_| fits) {
        biases[at % dense.outputs()] += (exact - f64::from(half)) * means[at / dense.outputs()];
    }
    let biases = biases.into_iter().map(|bias| bias as f32).collect();
    checked(
        dense,
        Rounded { precision: Precision::Fp16, scaling, weights, steps: Vec::new(), biases },
    )
}

/// The layer in INT8 for these rows of inputs.
pub(crate) fn in_int8(dense: &Dense, inputs: ArrayView2<f64>) -> Option<Rounded> {
    if dense.inputs() > MAX_WIDTH {
        return None;
    }
    let scaling = Vec::from_iter(inputs.columns().into_iter().map(|column| {
        let [low, high] =
            [f64::min, f64::max].map(|pick| column.fold(f64::NAN, |end, &x| pick(end, x)));
        let room =
            HEADROOM * Some(high - low).filter(|&span| span > 1e-30).unwrap_or(high.abs().max(1.0));
        // Nothing lies below the zero of a ReLU.
        let low = if low == 0.0 { 0.0 } else { low - room };
        let factor = 255.0 / (high + room - low);
        [factor as f32, (0.5 - low * factor) as f32]
    }));
    let scaled = on_scaled_inputs(dense, &scaling, 0.5);
    let codes = DMatrix::from_fn(dense.inputs(), inputs.nrows(), |input, row| {
        (inputs[(row, input)] as f32).mul_add(scaling[input][0], scaling[input][1]) as u8
    });
    let peak = |neuron| {
        (0..dense.inputs()).map(|input| scaled.weight(input, neuron).abs()).fold(1e-30, f64::max)
    };
    let steps = Vec::from_iter((0..dense.outputs()).map(|neuron| (peak(neuron) / 127.0) as f32));
    let wanted = DMatrix::from_fn(dense.inputs(), dense.outputs(), |input, neuron| {
        (scaled.weight(input, neuron) / f64::from(steps[neuron])) as f32
    });
    let layer = round_weights(&wanted, &codes);
    let mut rounded = Dense::of_integers(&layer, steps, scaling).rounded?;
    rounded.biases.iter_mut().zip(&scaled.biases).for_each(|(bias, &float)| *bias += float as f32);
    checked(dense, rounded)
}

/// The layer in INT8 without any error, if its inputs are whole numbers within these bounds and its weights lie on a grid.
pub(crate) fn exactly_in_int8(dense: &Dense, bounds: &[[f64; 2]]) -> Option<Rounded> {
    let pair = |&[low, high]: &[f64; 2]| {
        (high - low <= 255.0 && low.abs() < 1e6).then_some([1.0, (0.5 - low) as f32])
    };
    let scaling = bounds.iter().map(pair).collect::<Option<Vec<_>>>()?;
    let step = |neuron: usize| {
        let weights = (0..dense.inputs()).map(|input| dense.weight(input, neuron));
        let peak = weights.clone().fold(1e-30, |peak: f64, weight| peak.max(weight.abs()));
        let is_on_grid = |step: &f64| {
            weights.clone().all(|weight| {
                (weight / step - f64::from((weight / step).round() as i8)).abs() < 1e-4
            })
        };
        (1..=128).map(|levels| peak / f64::from(levels)).find(is_on_grid)
    };
    let steps = (0..dense.outputs()).map(step).collect::<Option<Vec<_>>>()?;
    let floats = |numbers: Vec<f64>| numbers.into_iter().map(|number| number as f32).collect();
    let weights = dense
        .weights
        .iter()
        .zip(steps.iter().cycle())
        .map(|(weight, step)| (weight / step).round() as f32)
        .collect();
    let biases = floats(on_scaled_inputs(dense, &scaling, 0.5).biases);
    checked(
        dense,
        Rounded { precision: Precision::Int8, scaling, weights, steps: floats(steps), biases },
    )
}

/// The same layer on inputs that are scaled, and then lose so much on average to their rounding.
fn on_scaled_inputs(dense: &Dense, scaling: &[[f32; 2]], loss: f64) -> Dense {
    let mut scaled = dense.clone();
    for (weights, &[factor, term]) in scaled.weights.chunks_mut(dense.outputs()).zip(scaling) {
        for (weight, bias) in weights.iter_mut().zip(&mut scaled.biases) {
            *weight /= f64::from(factor);
            *bias -= *weight * (f64::from(term) - loss);
        }
    }
    scaled
}

fn checked(dense: &Dense, rounded: Rounded) -> Option<Rounded> {
    rounded.suits(dense.inputs(), dense.outputs()).then_some(rounded)
}
