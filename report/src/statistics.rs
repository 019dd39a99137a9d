//! Summaries that drop nothing: NaN in gives NaN out, and so does an empty sample.

use serde::Serialize;

use crate::tally::{Distribution, Mean};

/// The shares of a sample that lie above the points of its tail.
const TAIL_SHARES: [f64; 11] = [0.9, 0.5, 0.2, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5];

/// A distribution with its tail.
#[derive(Serialize)]
pub(crate) struct Quantiles {
    pub p50: f64,
    pub p99: f64,
    pub p999: f64,
    pub max: f64,
    /// Pairs of a value and the share of the sample that reaches it, down to the largest alone.
    pub tail: Vec<(f64, f64)>,
}

impl Quantiles {
    /// Takes the quantiles by nearest rank.
    pub fn new(distribution: Distribution) -> Self {
        let values = distribution.descending();
        let count = values.iter().map(|(_, count)| count).sum::<u64>() as f64;
        let exceeded_by = |share: f64| {
            let mut reached = 0;
            let found = values.iter().find(|(_, more)| {
                reached += more;
                reached > (share * count) as u64
            });
            found.map_or(f64::NAN, |&(value, _)| value)
        };
        let shares = TAIL_SHARES.into_iter().filter(|share| share * count > 1.0);
        let inner = shares.map(|share| (exceeded_by(share), share));
        let last = values.first().map(|&(largest, _)| (largest, 1.0 / count));
        let [p50, p99, p999, max] = [0.5, 0.01, 1e-3, 0.0].map(exceeded_by);
        Self { p50, p99, p999, max, tail: inner.chain(last).collect() }
    }
}

/// One figure for each stage of training.
#[derive(Serialize)]
pub(crate) struct Stages<T> {
    /// The float network. It reads the same 8-bit inputs as the others.
    pub float: T,
    /// The network after post-training quantisation.
    pub ptq: T,
    /// The network after quantisation-aware training, which is the model.
    pub qat: T,
}

impl<T> Stages<T> {
    pub fn of([float, ptq, qat]: [T; 3]) -> Self {
        Self { float, ptq, qat }
    }
}

/// The mean and the standard deviation of a sample.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Moments {
    pub mean: f64,
    pub width: f64,
}

impl Moments {
    /// Takes the means of the values and of their squares, which is accurate for values of order one.
    pub fn new([values, squares]: [Mean; 2]) -> Self {
        let mean = values.get();
        Self { mean, width: (squares.get() - mean * mean).abs().sqrt() }
    }
}

/// The largest value. Unlike `f64::max`, it keeps a NaN.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().reduce(|a, b| if a.is_nan() || a > b { a } else { b }).unwrap_or(f64::NAN)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn quantiles(values: impl IntoIterator<Item = f64>) -> Quantiles {
        let mut distribution = Distribution::default();
        values.into_iter().for_each(|value| distribution.add(value));
        Quantiles::new(distribution)
    }

    #[test]
    fn quantiles_are_by_nearest_rank() {
        let quantiles = quantiles((1..=1000).map(f64::from));
        assert_eq!(
            [quantiles.p50, quantiles.p99, quantiles.p999, quantiles.max],
            [500.0, 990.0, 999.0, 1000.0]
        );
    }

    #[test]
    fn nan_and_emptiness_are_not_hidden() {
        assert!(quantiles([1.0, -f64::NAN, 2.0]).max.is_nan());
        assert!(quantiles([]).p99.is_nan());
        assert!(largest([1.0, f64::NAN, 2.0]).is_nan() && Mean::default().get().is_nan());
    }
}
