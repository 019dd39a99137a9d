//! How a classifier's inputs become codes.
//!
//! A few far rows would stretch an input's 256 codes over a range that is all but empty. So an input with heavy
//! tails is first compressed by a logarithm on either side of a centre.

use std::f64::consts::LOG2_E;

use gainsmith_graph::{Builder, Function, Vector};
use serde::{Deserialize, Serialize};

use crate::elementary::log2;
use crate::ramp::Ramp;
use crate::table::Column;

/// A compression is used if it makes the values likelier as a Gaussian's by this many nats for each.
const WORTH_A_TAIL: f64 = 0.05;
/// The quantiles of the distance from a centre that are tried as the core.
const CORES: [f64; 7] = [0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9];
/// The most cores that a value may lie from the centre, so that a float holds their number.
const FARTHEST: f64 = 1e30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Features {
    pub inputs: Vec<Column>,
    /// The compression, if any, of each input that the network reads.
    pub tails: Vec<Option<Tail>>,
    pub ramps: Vec<Ramp>,
}

/// ±log₂(1 + |x − centre|·scale), which is linear within a core of 1/scale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Tail {
    centre: f32,
    scale: f32,
}

impl Features {
    /// The network reads the first inputs, of which `samples` has the values. Each gets `each` ramps.
    pub fn fit(inputs: Vec<Column>, samples: &[Vec<f64>], each: usize, compress: bool) -> Self {
        let (mut tails, mut ramps) = (Vec::new(), Vec::new());
        for (index, (column, sample)) in inputs.iter().zip(samples).enumerate() {
            let tail = if column.logarithmic {
                Tail::new(column, 0.0, column.range[0].into())
            } else {
                compress.then(|| Tail::best(column, sample)).flatten()
            };
            let features = sample.iter().map(|&x| f64::from(feature(column, tail, x as f32)));
            let [low, high] =
                [f64::min, f64::max].map(|pick| features.clone().fold(f64::NAN, pick));
            // A value that is too rare for the sample must still make a difference.
            let whole = column.range.map(|end| f64::from(feature(column, tail, end)));
            let [low, high] = if high > low { [low, high] } else { whole };
            ramps.extend(Ramp::evenly(index, [low, high], each));
            tails.push(tail);
        }
        Self { inputs, tails, ramps }
    }

    /// The codes of whole rows.
    pub fn encode(&self, inputs: &[f32]) -> Vec<u8> {
        let rows = inputs.chunks_exact(self.inputs.len());
        let mut codes = Vec::with_capacity(rows.len() * self.ramps.len());
        let mut features = vec![0.0; self.tails.len()];
        for row in rows {
            let columns = self.inputs.iter().zip(&self.tails).zip(row);
            for (value, ((column, &tail), &x)) in features.iter_mut().zip(columns) {
                *value = feature(column, tail, x);
            }
            codes.extend(self.ramps.iter().map(|ramp| ramp.code(&features)));
        }
        codes
    }

    /// The features in a graph of the inputs that the network reads.
    pub fn in_graph<'a>(&self, builder: &'a Builder) -> Vector<'a> {
        builder.join(self.tails.iter().zip(&self.inputs).enumerate().map(|(at, (tail, column))| {
            let x = builder.inputs().pick([at]);
            let Some(Tail { centre, scale }) = *tail else { return x };
            let x =
                x.clamp(f64::from(column.range[0]), f64::from(column.range[1])) - f64::from(centre);
            let size =
                x.map(Function::Absolute).multiply_add(f64::from(scale), 1.0).map(Function::Log);
            size * x.zip(Function::Less, 0.0).select(-LOG2_E, LOG2_E)
        }))
    }

    pub fn is_valid_for(&self, codes: usize) -> bool {
        let is_sound =
            |(tail, column): (&Option<Tail>, &Column)| tail.is_none_or(|tail| tail.suits(column));
        self.inputs.iter().all(Column::is_valid)
            && (1..=self.inputs.len()).contains(&self.tails.len())
            && self.tails.iter().zip(&self.inputs).all(is_sound)
            && self.ramps.iter().all(|ramp| ramp.is_valid(self.tails.len()))
            && self.ramps.len() == codes
    }
}

fn feature(column: &Column, tail: Option<Tail>, x: f32) -> f32 {
    let Some(Tail { centre, scale }) = tail else { return x };
    let x = column.hold(x);
    let size = log2((x - centre).abs().mul_add(scale, 1.0));
    if x >= centre { size } else { -size }
}

impl Tail {
    fn new(column: &Column, centre: f64, core: f64) -> Option<Self> {
        let span = f64::from(column.range[1]) - f64::from(column.range[0]);
        let scale = core.max(10.0 * span / FARTHEST).recip();
        Some(Self { centre: centre as f32, scale: scale as f32 }).filter(|tail| tail.suits(column))
    }

    fn suits(self, column: &Column) -> bool {
        let cores = |end: f32| f64::from((end - self.centre).abs()) * f64::from(self.scale);
        self.scale > 0.0 && column.range.iter().all(|&end| cores(end) < FARTHEST)
    }

    /// The compression under which the values are likeliest as a Gaussian's, as Box and Cox choose theirs.
    fn best(column: &Column, values: &[f64]) -> Option<Self> {
        let sorted = |mut all: Vec<f64>| {
            all.sort_by(f64::total_cmp);
            all
        };
        let ordered = sorted(values.to_vec());
        let centres = [0.0, ordered[0], ordered[ordered.len() / 2], ordered[ordered.len() - 1]];
        let candidates = centres.into_iter().flat_map(|centre| {
            let distances = values.iter().map(|x| (x - centre).abs()).filter(|&size| size > 0.0);
            let distances = sorted(distances.collect());
            let core =
                move |share: f64| distances.get((share * distances.len() as f64) as usize).copied();
            let cores = CORES.into_iter().filter_map(core);
            cores.filter_map(move |core| Self::new(column, centre, core))
        });
        let least = WORTH_A_TAIL - deviation(values).ln();
        let rated = candidates.map(|tail| (tail.likelihood(values), tail));
        let better = rated.filter(|(likelihood, _)| *likelihood > least && likelihood.is_finite());
        better.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, tail)| tail)
    }

    /// The mean log-likelihood of the values under this compression, but for a constant.
    fn likelihood(self, values: &[f64]) -> f64 {
        let [centre, scale] = [self.centre, self.scale].map(f64::from);
        let compress = |x: &f64| ((x - centre).abs() * scale).ln_1p().copysign(x - centre);
        let compressed = Vec::from_iter(values.iter().map(compress));
        let slope =
            scale.ln() - compressed.iter().map(|t| t.abs()).sum::<f64>() / values.len() as f64;
        slope - deviation(&compressed).ln()
    }
}

fn deviation(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::f64::consts::PI;

    use super::*;

    /// Whether it is compressed, and how many codes the central half of the values takes.
    fn resolved(quantile: fn(f64) -> f64) -> (bool, usize) {
        let values = Vec::from_iter((0..2000).map(|k| quantile((f64::from(k) + 0.5) / 2000.0)));
        let mut column = Column::new("x", false);
        column.fit(values.iter().copied(), 0.0);
        let features = Features::fit(vec![column], std::slice::from_ref(&values), 1, true);
        let codes = features.encode(&Vec::from_iter(values.iter().map(|&x| x as f32)));
        assert!(codes.is_sorted());
        (features.tails[0].is_some(), BTreeSet::from_iter(&codes[500..1500]).len())
    }

    #[test]
    fn heavy_tails_leave_the_core_its_codes_and_light_ones_are_left_alone() {
        let heavy: [fn(f64) -> f64; 4] = [
            |u| 100.0 + (PI * (u - 0.5)).tan(),
            |u| (1.0 - u).powi(-3),
            |u| -u.powi(-2),
            |u| if u < 0.01 { -999.0 } else { u },
        ];
        for quantile in heavy {
            let (is_compressed, codes) = resolved(quantile);
            assert!(is_compressed && codes >= 25, "{codes}");
        }
        assert_eq!([resolved(|u| u), resolved(|_| 3.0)], [(false, 128), (false, 1)]);
    }
}
