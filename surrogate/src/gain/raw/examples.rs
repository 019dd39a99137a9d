//! Training rows for the raw encoding: the updates themselves.

use gainsmith_quantize::{Batch, Objective};

use super::{FEATURES, Raw, features};
use crate::batches::EncodedRows;
use crate::gain::axes::Axes;
use crate::ramp::Ramp;
use crate::{Loss, OUTPUTS, Sample, Settings};

/// A feature's codes span at most this many standard deviations either side of its mean.
const CLIP: f64 = 4.0;
/// The domain reaches past the training data by this share of their range.
const MARGIN: f64 = 0.1;

struct Row {
    features: [f32; FEATURES],
    gain: [f32; OUTPUTS],
    /// What the variance that an error of each element adds costs the filter.
    in_filter: [f64; OUTPUTS],
}

struct Summary {
    low: f64,
    high: f64,
    mean: f64,
    sigma: f64,
}

/// Fits the encoding and encodes both sets. Gives `None` if either has no update of loc0 and loc1.
pub(crate) fn fit(
    settings: &Settings,
    training: &[Sample],
    validation: &[Sample],
) -> Option<(Raw, EncodedRows)> {
    let [training, validation] = [training, validation]
        .map(|samples| samples.iter().filter_map(Row::new).collect::<Vec<_>>());
    if training.is_empty() || validation.is_empty() {
        return None;
    }
    let inputs: [_; FEATURES] =
        std::array::from_fn(|k| Summary::new(training.iter().map(|row| row.features[k])));
    let outputs: [_; OUTPUTS] =
        std::array::from_fn(|k| Summary::new(training.iter().map(|row| row.gain[k])));
    let ramp = |(k, s): (usize, &Summary)| {
        Ramp::new(k, s.low.max(s.mean - CLIP * s.sigma), s.high.min(s.mean + CLIP * s.sigma))
    };
    let range = |s: &Summary| {
        let margin = MARGIN * (s.high - s.low);
        [s.low - margin, s.high + margin].map(|end| (end as f32).clamp(f32::MIN, f32::MAX))
    };
    let encoding = Raw {
        domain: inputs.each_ref().map(range),
        mean_x: std::array::from_fn(|k| inputs[k].mean as f32),
        ramps: inputs.iter().enumerate().map(ramp).collect(),
    };
    let weight = |row: &Row, k: usize| match settings.loss.unwrap_or(Loss::Gain) {
        Loss::Plain => outputs[k].sigma.max(1e-12).powi(-2) / 12.0,
        Loss::Gain => 1.0 / 12.0,
        Loss::Filter => 1.0 / 12.0 + settings.filter_weight * row.in_filter[k],
    };
    let [training, validation] = [training, validation].map(|rows| {
        let mut batch = Batch::default();
        for row in &rows {
            batch.codes.extend(encoding.ramps.iter().map(|ramp| ramp.code(&row.features)));
            batch.targets.extend(row.gain);
            batch.weights.extend((0..OUTPUTS).map(|k| weight(row, k) as f32));
        }
        batch
    });
    let (inputs, outputs, objective) = (FEATURES, OUTPUTS, Objective::Squares);
    Some((
        encoding,
        EncodedRows { inputs, outputs, objective, components: Vec::new(), training, validation },
    ))
}

impl Row {
    fn new(sample: &Sample) -> Option<Self> {
        let (axes, p) = (Axes::of(sample.measurement)?, &sample.predicted.covariance);
        let v = axes.local_covariance(sample.measurement);
        let gain = axes.local_gain(&sample.measurement.exact_gain(p)?);
        let sensitivity = sample.sensitivity()?;
        let s = [p[(0, 0)] + f64::from(v[0]), p[(1, 1)] + f64::from(v[2])];
        let row = Self {
            features: features(sample.predicted, v),
            gain: std::array::from_fn(|k| gain[(k / 2, k % 2)] as f32),
            in_filter: std::array::from_fn(|k| sensitivity[k / 2] * s[k % 2]),
        };
        row.features.iter().chain(&row.gain).all(|value| value.is_finite()).then_some(row)
    }
}

impl Summary {
    fn new(values: impl ExactSizeIterator<Item = f32> + Clone) -> Self {
        let (count, values) = (values.len() as f64, values.map(f64::from));
        let mean = values.clone().sum::<f64>() / count;
        let variance = values.clone().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
        let low = values.clone().fold(f64::INFINITY, f64::min);
        Self { low, high: values.fold(f64::NEG_INFINITY, f64::max), mean, sigma: variance.sqrt() }
    }
}
