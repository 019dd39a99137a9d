//! Summaries that take a value at a time, in memory that does not grow with their number.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A distribution is exact up to this many values.
const EXACT_VALUES: usize = 1 << 16;
/// Beyond that, values merge that agree to about one part in a million.
const FIRST_IGNORED_BITS: u32 = 32;

/// A mean. NaN in gives NaN out, and so does an empty sample.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mean {
    pub sum: f64,
    pub count: usize,
}

impl Mean {
    pub fn add(&mut self, value: f64) {
        (self.sum, self.count) = (self.sum + value, self.count + 1);
    }

    pub fn get(self) -> f64 {
        self.sum / self.count as f64
    }
}

/// Values with their counts. When there are too many, those that share their leading bits merge
/// into the largest of them: a quantile can then come out a little high, and never low.
#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    /// The bits of the largest value and the count, by the bits that are not ignored.
    entries: HashMap<u64, (u64, u64)>,
    ignored_bits: u32,
}

impl Distribution {
    /// Adds a value, which must not be negative. NaN ranks above every number.
    pub fn add(&mut self, value: f64) {
        self.insert((value.abs().to_bits(), 1));
        while self.entries.len() > EXACT_VALUES {
            // While the values are all different, a few bits would merge none.
            self.ignored_bits = (self.ignored_bits + 1).max(FIRST_IGNORED_BITS);
            std::mem::take(&mut self.entries).into_values().for_each(|entry| self.insert(entry));
        }
    }

    /// The values with their counts, from the largest to the smallest.
    pub fn descending(self) -> Vec<(f64, u64)> {
        let mut entries = Vec::from_iter(self.entries.into_values());
        entries.sort_unstable();
        entries.into_iter().rev().map(|(bits, count)| (f64::from_bits(bits), count)).collect()
    }

    fn insert(&mut self, (bits, count): (u64, u64)) {
        let (largest, total) = self.entries.entry(bits >> self.ignored_bits).or_default();
        (*largest, *total) = (bits.max(*largest), *total + count);
    }
}

/// How a variable is cut into bins.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Binning {
    /// Bins of this width.
    Linear(f64),
    /// This many bins to a factor of ten.
    Logarithmic(f64),
}

/// A summary for each bin of a variable. Extreme values join the outermost of a few dozen bins,
/// so that none is lost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bins<T> {
    binning: Binning,
    bins: BTreeMap<i32, T>,
}

impl<T: Default> Bins<T> {
    pub fn new(binning: Binning) -> Self {
        Self { binning, bins: BTreeMap::new() }
    }

    pub fn at(&mut self, value: f64) -> &mut T {
        let position = match self.binning {
            Binning::Linear(width) => value / width,
            Binning::Logarithmic(steps) => value.log10() * steps,
        };
        self.bins.entry(position.floor().clamp(-24.0, 24.0) as i32).or_default()
    }

    /// Adds the bins of `other`, which must have the same binning.
    pub fn absorb(&mut self, other: Self, add: impl Fn(&mut T, T)) {
        other.bins.into_iter().for_each(|(at, more)| add(self.bins.entry(at).or_default(), more));
    }

    /// The bins that were used, in order, each made from its edges and its summary.
    pub fn finish<U>(self, make: impl Fn([f64; 2], T) -> U) -> Vec<U> {
        let edge = |index: i32| match self.binning {
            Binning::Linear(width) => f64::from(index) * width,
            Binning::Logarithmic(steps) => 10_f64.powf(f64::from(index) / steps),
        };
        let bins = self.bins.into_iter();
        bins.map(|(index, bin)| make([edge(index), edge(index + 1)], bin)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::statistics::Quantiles;

    #[test]
    fn every_item_lands_in_a_bin() {
        let mut bins = Bins::<usize>::new(Binning::Logarithmic(1.0));
        [2.0, 5.0, 0.0, f64::INFINITY].into_iter().for_each(|value| *bins.at(value) += 1);
        let bins = bins.finish(|edges, count| (edges, count));
        assert_eq!(bins.iter().map(|(_, count)| *count).collect::<Vec<_>>(), [1, 2, 1]);
        assert_eq!(bins[1].0, [1.0, 10.0]);
    }

    #[test]
    fn a_large_sample_keeps_its_maximum_and_never_understates_a_quantile() {
        let mut distribution = Distribution::default();
        let value = |rank: u64| (rank as f64 * 2e-5).exp();
        (0..1_000_000).for_each(|k| distribution.add(value(k * 7919 % 1_000_000)));
        assert!(distribution.entries.len() <= EXACT_VALUES);
        let quantiles = Quantiles::new(distribution);
        assert_eq!(quantiles.max, value(999_999));
        for (found, rank) in [(quantiles.p50, 499_999), (quantiles.p99, 989_999)] {
            assert!((1.0..1.002).contains(&(found / value(rank))), "{found}");
        }
    }
}
