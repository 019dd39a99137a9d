//! Ramps that lie end to end over a column's range. The column is then linear in its codes, so a network that reads
//! the column can read the codes instead.

use gainsmith_quantize::{CODES_PER_UNIT, DMatrix, FloatNetwork};

use crate::ramp::Ramp;
use crate::table::{Column, Standardisation};

/// The rows from which the ramps are placed.
const KNOT_SAMPLE: usize = 4096;

/// Places `count` ramps for a feature. They end at the quantiles of an even mixture of the data and their range: codes
/// are dense where the rows are, and no part of the range goes without.
pub(crate) fn ramps(
    feature: usize,
    column: &Column,
    values: impl ExactSizeIterator<Item = f64>,
    count: usize,
) -> Vec<Ramp> {
    let ([low, high], stride) = (column.scaled_range(), values.len().div_ceil(KNOT_SAMPLE));
    let mut points: Vec<f64> =
        values.step_by(stride).map(|value| column.scaled(value).clamp(low, high)).collect();
    let even = points.len();
    points.extend((0..even).map(|k| low + (high - low) * k as f64 / even as f64));
    points.sort_by(f64::total_cmp);
    let knot = |k: usize| points.get(k * points.len() / count).copied().unwrap_or(high);
    (0..count).map(|k| Ramp::new(feature, knot(k), knot(k + 1))).collect()
}

/// Shares `total` ramps among the columns that a network reads, so that its weights for them are alike. A neuron's
/// weights are rounded on one scale, and one long ramp over a tail would leave the others few steps of it.
pub(crate) fn ramps_for(network: &FloatNetwork, columns: &[Column], total: usize) -> Vec<Ramp> {
    let ends = Vec::from_iter(columns[..network.inputs()].iter().map(Column::scaled_range));
    let mut squares = vec![0.0; ends.len()];
    for neuron in network.layers()[0].column_iter() {
        let swing = |(&[low, high], &w): (&[f64; 2], &f32)| (f64::from(w) * (high - low)).powi(2);
        let swings = ends.iter().zip(neuron).map(swing);
        let sum = swings.clone().sum::<f64>().max(f64::MIN_POSITIVE);
        squares.iter_mut().zip(swings).for_each(|(square, swing)| *square += swing / sum);
    }
    let mut counts = vec![1_usize; ends.len()];
    for _ in ends.len()..total {
        let weight = |at: usize| squares[at].sqrt() / counts[at] as f64;
        let heaviest = (0..ends.len()).max_by(|&a, &b| weight(a).total_cmp(&weight(b)));
        counts[heaviest.unwrap_or(0)] += 1;
    }
    (0..ends.len()).flat_map(|at| Ramp::evenly(at, ends[at], counts[at])).collect()
}

/// The layers of a network that `reads` these columns, with a first one that reads their ramps.
pub(crate) fn layers(
    network: &FloatNetwork,
    columns: &[Column],
    ramps: &[Ramp],
    reads: &[Standardisation],
) -> Vec<DMatrix<f64>> {
    // Each input and a constant 1, as sums of the codes and a constant 1.
    let mut sums = DMatrix::<f64>::zeros(ramps.len() + 1, reads.len() + 1);
    sums[(ramps.len(), reads.len())] = 1.0;
    for (index, (column, read)) in columns.iter().zip(reads).enumerate() {
        sums[(ramps.len(), index)] = (f64::from(column.range[0]) - read.mean) / read.deviation;
    }
    for (index, ramp) in ramps.iter().enumerate().filter(|(_, ramp)| ramp.scale > 0.0) {
        sums[(index, ramp.feature)] =
            f64::from(CODES_PER_UNIT / ramp.scale) / reads[ramp.feature].deviation;
    }
    let mut layers = Vec::from_iter(network.layers().iter().map(|layer| layer.clone().cast()));
    layers[0] = sums * &layers[0];
    layers
}
