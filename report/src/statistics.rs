//! Summaries that drop nothing: NaN in gives NaN out, and so does an empty sample.

use serde::Serialize;

/// The shares of a sample that lie above the points of its tail.
const TAIL_SHARES: [f64; 11] = [0.9, 0.5, 0.2, 0.1, 0.03, 0.01, 3e-3, 1e-3, 3e-4, 1e-4, 1e-5];

/// A distribution with its tail.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Quantiles {
    /// The median.
    pub p50: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The 99.9th percentile.
    pub p999: f64,
    /// The largest.
    pub max: f64,
    /// Pairs of a value and the share of the sample that reaches it, down to the largest alone.
    pub tail: Vec<[f64; 2]>,
}

impl Quantiles {
    /// By nearest rank. NaN ranks above every number.
    pub(crate) fn new(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> =
            values.map(|value| if value.is_nan() { f64::NAN } else { value }).collect();
        values.sort_unstable_by(f64::total_cmp);
        let count = values.len() as f64;
        let exceeded_by = |share: f64| {
            values.iter().nth_back((share * count) as usize).copied().unwrap_or(f64::NAN)
        };
        let inner = TAIL_SHARES
            .into_iter()
            .filter(|share| share * count > 1.0)
            .map(|share| [exceeded_by(share), share]);
        let tail = inner.chain(values.last().map(|&largest| [largest, 1.0 / count])).collect();
        Self {
            p50: exceeded_by(0.5),
            p99: exceeded_by(0.01),
            p999: exceeded_by(1e-3),
            max: exceeded_by(0.0),
            tail,
        }
    }
}

/// The centre and spread of a sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Moments {
    /// The mean.
    pub mean: f64,
    /// The standard deviation.
    pub width: f64,
}

impl Moments {
    pub(crate) fn new(values: impl Iterator<Item = f64> + Clone) -> Self {
        let centre = mean(values.clone());
        Self { mean: centre, width: mean(values.map(|value| (value - centre).powi(2))).sqrt() }
    }
}

pub(crate) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// Unlike `f64::max`, it keeps a NaN.
pub(crate) fn largest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().reduce(|a, b| if a.is_nan() || a > b { a } else { b }).unwrap_or(f64::NAN)
}

/// How a variable is cut into bins.
#[derive(Clone, Copy)]
pub(crate) enum Binning {
    /// This wide.
    Linear(f64),
    /// This many to a factor of ten.
    Logarithmic(f64),
}

impl Binning {
    /// The bins that hold items, in order, each with its edges. Extreme values join the outermost
    /// of a few dozen bins, so that none is lost.
    pub fn group<T>(self, items: &[T], variable: impl Fn(&T) -> f64) -> Vec<([f64; 2], Vec<&T>)> {
        let mut bins = std::collections::BTreeMap::<i32, Vec<&T>>::new();
        for item in items {
            let position = match self {
                Self::Linear(width) => variable(item) / width,
                Self::Logarithmic(steps) => variable(item).log10() * steps,
            };
            bins.entry(position.floor().clamp(-24.0, 24.0) as i32).or_default().push(item);
        }
        let edge = |index: i32| match self {
            Self::Linear(width) => f64::from(index) * width,
            Self::Logarithmic(steps) => 10_f64.powf(f64::from(index) / steps),
        };
        bins.into_iter().map(|(index, members)| ([edge(index), edge(index + 1)], members)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_by_nearest_rank() {
        let quantiles = Quantiles::new((1..=1000).map(f64::from));
        assert_eq!(
            [quantiles.p50, quantiles.p99, quantiles.p999, quantiles.max],
            [500.0, 990.0, 999.0, 1000.0]
        );
    }

    #[test]
    fn nan_and_emptiness_are_not_hidden() {
        assert!(Quantiles::new([1.0, -f64::NAN, 2.0].into_iter()).max.is_nan());
        assert!(Quantiles::new([].into_iter()).p99.is_nan());
        assert!(largest([1.0, f64::NAN, 2.0]).is_nan() && mean([].into_iter()).is_nan());
    }

    #[test]
    fn every_item_lands_in_a_bin() {
        let bins = Binning::Logarithmic(1.0).group(&[2.0, 5.0, 0.0, f64::INFINITY], |&value| value);
        assert_eq!(bins.iter().map(|(_, members)| members.len()).collect::<Vec<_>>(), [1, 2, 1]);
        assert_eq!(bins[1].0, [1.0, 10.0]);
    }
}
